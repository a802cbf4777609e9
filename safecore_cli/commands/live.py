"""`safecore live`: guide a building from a stream of readings."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import (
    DEFAULT_DB,
    BuildingArgument,
    DbOption,
    MapOption,
    OccupantsOption,
    PolicyOption,
    WordsOption,
)

MqttOption = Annotated[
    str | None,
    typer.Option(
        "--mqtt", metavar="URL", help="Use a broker, not standard input: mqtts://HOST[:PORT][/PREFIX]."
    ),
]
ActionsOption = Annotated[
    bool, typer.Option("--mqtt-actions", help="Take operators' actions from the broker.")
]
DrillOption = Annotated[
    bool,
    typer.Option("--drill", help="Let the messages' own times drive the cycles. A drill is never resumed."),
]
NewRunOption = Annotated[
    bool,
    typer.Option("--new-run", help="Begin a new run. Places with a hazard in the last one start closed."),
]
SpoolOption = Annotated[
    Path | None,
    typer.Option("--spool", metavar="FOLDER", help="Where cycles wait while the database is down."),
]
ServeOption = Annotated[
    str | None, typer.Option("--serve", metavar="[HOST:]PORT", help="Serve the control-room page.")
]
CertOption = Annotated[
    Path | None, typer.Option("--serve-cert", metavar="FILE", help="The page's TLS certificate, in PEM.")
]
KeyOption = Annotated[
    Path | None, typer.Option("--serve-key", metavar="FILE", help="That certificate's key.")
]
TokenOption = Annotated[
    Path | None, typer.Option("--serve-token", metavar="FILE", help="Holds the token that the page asks for.")
]
CommissionOption = Annotated[
    bool,
    typer.Option("--commission", help="Only show what is heard and what cannot be placed. It guides nobody."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="With --commission, print JSON; events always are.")]


def register(app: typer.Typer) -> None:
    app.command()(live)


def live(
    building_path: BuildingArgument,
    map_path: MapOption = None,
    occupants_path: OccupantsOption = None,
    db: DbOption = DEFAULT_DB,
    policy_source: PolicyOption = None,
    url: MqttOption = None,
    actions: ActionsOption = False,
    drill: DrillOption = False,
    new_run: NewRunOption = False,
    spool: SpoolOption = None,
    words_path: WordsOption = None,
    address: ServeOption = None,
    cert: CertOption = None,
    key: KeyOption = None,
    token: TokenOption = None,
    commission: CommissionOption = False,
    as_json: JsonOption = False,
) -> None:
    """Guide a building live, from standard input or MQTT.

    It reads lines like {"time_s": 17, "space": "101", "quantity": "smoke", "value": 0.3} and prints an event
    a line. It goes on with the building's last live run in the record. It is not a listed fire-alarm product.
    """
    from contextlib import ExitStack

    import buildings
    from audit.format.opening import describe_file
    from audit.live.settings import Settings
    from buildings.instructions import load_words
    from buildings.logs.sensor_map import read_map
    from safecore import InputError
    from safecore_cli.run_output import warn_of_raised_thresholds
    from safecore_cli.transports.broker import find_broker
    from safecore_cli.transports.serving import serve, tell

    if actions and url is None:
        raise InputError("--mqtt-actions needs --mqtt; actions on standard input are always taken")
    if address is None and (cert or key or token):
        raise InputError("--serve-cert, --serve-key and --serve-token need --serve")
    if commission and (address is not None or actions or drill or new_run):
        raise InputError(
            "--commission only listens; leave out --serve, --mqtt-actions, --drill and --new-run"
        )
    broker = None if url is None else find_broker(url, drill)
    building = buildings.load_building(building_path)
    files = {"building": building_path, "map": map_path, "occupants": occupants_path, "words": words_path}
    settings = Settings(
        building,
        db,
        policy=buildings.load_policy(policy_source, building),
        sensor_map=read_map(map_path, building) if map_path else {},
        positions=buildings.load_occupants(occupants_path, building) if occupants_path else None,
        sources={name: describe_file(path) for name, path in files.items() if path},
        spool=spool,
        drill=drill,
        new_run=new_run,
        words=load_words(words_path) if words_path else None,
    )
    warn_of_raised_thresholds(settings.policy)
    if commission:
        from safecore_cli.transports.commissioning import listen

        listen(settings, broker, as_json)
        return
    with ExitStack() as stack:
        room = None
        if address is not None:
            from compliance.control_room import ControlRoom

            room = ControlRoom(building, address, cert=cert, key=key, token_file=token, tell=tell)
            stack.enter_context(room)
            tell(f"the control room is at {room.url}")
        serve(settings, broker, actions, room)
