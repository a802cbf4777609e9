"""`safecore feed`: play a recorded log as a gateway would send it."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import AlwaysJsonOption, MapOption
from safecore_cli.progress import progress

LogArgument = Annotated[Path, typer.Argument(metavar="LOG", help="A sensor log, long or wide.")]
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
    log_path: LogArgument,
    map_path: MapOption = None,
    building_path: BuildingOption = None,
    occupants_path: PositionsOption = None,
    speed: SpeedOption = None,
    url: MqttOption = None,
    as_json: AlwaysJsonOption = True,
) -> None:
    """Play a recorded log into `safecore live --drill`."""
    from contextlib import suppress

    import buildings
    from audit.live.feed import building_named_in, bursts, play
    from safecore_cli.transports.broker import find_broker
    from safecore_cli.transports.sender import Sender
    from safecore_cli.transports.stdio import write_all

    if building_path:
        building = buildings.load_building(building_path)
    else:
        building = building_named_in(*filter(None, (log_path, map_path, occupants_path)))
    readings = buildings.load_log(log_path, building, map_path).readings
    due = bursts(readings, buildings.load_occupants(occupants_path, building) if occupants_path else ())
    if url is None:
        with suppress(BrokenPipeError):
            play(due, lambda time_ms, lines: write_all(b"\n".join(lines) + b"\n"), speed or 0)
        return
    sender = Sender(find_broker(url, drill=True))
    first_ms, last_ms = readings[0].time_ms, readings[-1].time_ms
    with progress() as show:

        def send(time_ms: int, messages: list[bytes]) -> None:
            sender.send(messages)
            show("Playing", time_ms - first_ms, last_ms - first_ms)

        play(due, send, 1 if speed is None else speed)
    sender.close()
