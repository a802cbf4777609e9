"""`safecore live`: guide a building from a stream of readings."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import (
    DEFAULT_DB,
    AlwaysJsonOption,
    BuildingArgument,
    DbOption,
    MapOption,
    OccupantsOption,
    PolicyOption,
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
    as_json: AlwaysJsonOption = True,
) -> None:
    """Guide a building live, from standard input or MQTT.

    It reads lines like {"time_s": 17, "space": "101", "quantity": "smoke", "value": 0.3} and prints an event
    a line. It goes on with the building's last live run in the record. It is not a listed fire-alarm product.
    """
    import buildings
    from audit.format.opening import describe_file
    from audit.live.startup import Settings
    from safecore import InputError
    from safecore_cli.run_output import warn_of_raised_thresholds
    from safecore_cli.transports.serving import serve

    if actions and url is None:
        raise InputError("--mqtt-actions needs --mqtt; actions on standard input are always taken")
    building = buildings.load_building(building_path)
    files = {"building": building_path, "map": map_path, "occupants": occupants_path}
    settings = Settings(
        building,
        db,
        buildings.load_policy(policy_source, building),
        buildings.load_sensor_map(map_path, building) if map_path else (),
        buildings.load_occupants(occupants_path, building) if occupants_path else None,
        {name: describe_file(path) for name, path in files.items() if path},
        spool,
        drill,
        new_run,
    )
    warn_of_raised_thresholds(settings.policy)
    serve(settings, url, actions)
