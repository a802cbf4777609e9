"""`safecore feed`: play a recorded log as a gateway would send it."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import AlwaysJsonOption, MapOption, TimezoneOption
from safecore_cli.progress import progress
from safecore_cli.terminal import warn

LogArgument = Annotated[list[Path], typer.Argument(metavar="LOG...", help="One or more sensor logs.")]
BuildingOption = Annotated[
    Path | None, typer.Option("--building", metavar="FILE", help="Check the log's names against this first.")
]
PositionsOption = Annotated[
    Path | None, typer.Option("--occupants", metavar="FILE", help="Positions to send too.")
]
SpeedOption = Annotated[
    float | None,
    typer.Option(
        "--speed",
        metavar="TIMES",
        help="Times as fast as it was logged; 0 does not wait. By default 1 with --mqtt, else 0.",
    ),
]
MqttOption = Annotated[
    str | None, typer.Option("--mqtt", metavar="URL", help="Send to the drill's topics on this broker.")
]


def register(app: typer.Typer) -> None:
    app.command()(feed)


def feed(
    log_paths: LogArgument,
    map_path: MapOption = None,
    building_path: BuildingOption = None,
    occupants_path: PositionsOption = None,
    timezone: TimezoneOption = None,
    speed: SpeedOption = None,
    url: MqttOption = None,
    as_json: AlwaysJsonOption = True,
) -> None:
    """Play a recorded log into `safecore live --drill`."""
    from contextlib import suppress

    import buildings
    from audit.live.feed import building_named_in, bursts, play
    from buildings.logs.sensor_map import read_map
    from buildings.tables.zones import parse_zone
    from safecore_cli.transports.broker import find_broker
    from safecore_cli.transports.sender import Sender
    from safecore_cli.transports.stdio import write_all

    if building_path:
        building = buildings.load_building(building_path)
    else:
        building = building_named_in(*filter(None, (*log_paths, map_path, occupants_path)))
    log = buildings.load_log(log_paths, building, map_path, zone=parse_zone(timezone) if timezone else None)
    for note in log.notes:
        warn(f"warning: {note}")
    positions = buildings.load_occupants(occupants_path, building, log.clock) if occupants_path else ()
    entries = read_map(map_path, building) if map_path and map_path.is_file() else {}
    due = bursts(log, positions, {name: entry.values for name, entry in entries.items()})
    if url is None:
        with suppress(BrokenPipeError):
            play(due, lambda time_ms, lines: write_all(b"\n".join(lines) + b"\n"), speed or 0)
        return
    sender = Sender(find_broker(url, drill=True))
    first_ms, last_ms = log.readings[0].time_ms, log.readings[-1].time_ms
    with progress() as show:

        def send(time_ms: int, messages: list[bytes]) -> None:
            sender.send(messages)
            show("Playing", time_ms - first_ms, last_ms - first_ms)

        play(due, send, 1 if speed is None else speed)
    sender.close()
