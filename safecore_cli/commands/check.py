"""`safecore check`: read a building and its other inputs, and name each space with no way out."""

from pathlib import Path
from typing import Annotated, Any

import typer

from safecore_cli.options import (
    BuildingArgument,
    JsonOption,
    MapOption,
    OccupantsOption,
    PolicyOption,
    TimezoneOption,
)
from safecore_cli.progress import progress
from safecore_cli.terminal import say, say_json, say_table, warn

LogOption = Annotated[
    list[Path] | None, typer.Option("--sensors", metavar="LOG", help="A sensor log to check too; repeatable.")
]


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    building_path: BuildingArgument,
    log_paths: LogOption = None,
    map_path: MapOption = None,
    occupants_path: OccupantsOption = None,
    policy_source: PolicyOption = None,
    timezone: TimezoneOption = None,
    plans: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw each floor there, as SVG.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Summarise a building and name each space with no way out.

    Any other input files given are read as a run would read them. Nothing is written but the plans.
    """
    from dataclasses import asdict

    import buildings
    from buildings.summary import summarise, unmonitored_spaces
    from buildings.tables.zones import parse_zone

    zone = parse_zone(timezone) if timezone else None
    with progress() as show:
        show("Reading the files", 0, 1)
        building = buildings.load_building(building_path)
        log = buildings.LogStream(log_paths, building, map_path, zone, show) if log_paths else None
    sensors = log.sensors if log else buildings.load_sensor_map(map_path, building) if map_path else ()
    report: dict[str, Any] = {}
    if sensors:
        report |= {"sensors": len(sensors), "unmonitored": unmonitored_spaces(building, sensors)}
    if log:
        for note in log.notes:
            warn(f"warning: {note}")
        spans = [(batch[0].time_ms, batch[-1].time_ms) for batch in log.batches() if batch]
        report |= {"readings": log.count, "first_s": spans[0][0] / 1000, "last_s": spans[-1][1] / 1000}
    if occupants_path:
        positions = buildings.load_occupants(occupants_path, building, log.clock if log else None)
        report["occupants"] = len({position.occupant for position in positions})
    if policy_source:
        policy = buildings.load_policy(policy_source, building)
        raised = [{"space": place, "reason": levels.reason} for place, levels in policy.raised_thresholds()]
        report |= {"policy": policy.name, "raised_thresholds": raised}
    summary = summarise(building)
    report = asdict(summary) | report
    if plans:
        from buildings.drawing.checked import write_checked_plans

        with progress() as show:
            show("Drawing the plans", 0, 1)
            drawn = write_checked_plans(building, plans, summary, report.get("unmonitored", ()))
        report["plans"] = list(map(str, drawn))
    if as_json:
        say_json(report)
    else:
        names = {space.whole: space.name for space in building.spaces}
        _show(report, names | {space.id: space.name for space in building.spaces})
    raise typer.Exit(1 if report["no_way_out"] else 0)


def _show(report: dict[str, Any], names: dict[str, str]) -> None:
    from audit.read.wording import count_text

    def label(space: str) -> str:
        return space if names.get(space, "") in ("", space) else f"{space} ({names[space]})"

    sizes = (count_text(report["spaces"], "space"), count_text(report["links"], "link"))
    say(f"{report['name']}: {', '.join(sizes)}, {count_text(len(report['exits']), 'exit')}\n")
    _show_floors(report["floors"])
    say()
    if report["locked"]:
        say(f"Locked, and not counted: {', '.join(report['locked'])}")
    if "sensors" in report:
        say(f"Sensors: {report['sensors']:,}")
    if "readings" in report:
        say("Readings: {readings:,}, from {first_s:,.15g} s to {last_s:,.15g} s".format_map(report))
    if "occupants" in report:
        say(f"Occupants: {report['occupants']:,}")
    if drawn := report.get("plans"):
        say(f"Drew {count_text(len(drawn), 'floor plan')} in {Path(drawn[0]).parent}")
    if "policy" in report:
        say(f"Policy: {report['policy']}")
    for raised in report.get("raised_thresholds", ()):
        where = f"in {raised['space']}" if raised["space"] else "everywhere"
        say(f"Thresholds raised {where}: {raised['reason']}")
    for key, title in (
        ("unmonitored", "Unmonitored"),
        ("no_step_free_way_out", "No way out without steps"),
        ("unused_no_way_out", "No way out, but nobody is expected there"),
    ):
        if spaces := report.get(key):
            more = f" and {len(spaces) - 20:,} more (--json lists all)" if len(spaces) > 20 else ""
            say(f"{title}, {count_text(len(spaces), 'space')}: {', '.join(map(label, spaces[:20]))}{more}")
    if not report["no_way_out"]:
        say("Every space that people use has a way out.")
        return
    say(f"No way out from {count_text(len(report['no_way_out']), 'space')}:")
    for space in report["no_way_out"]:
        say(f"  {label(space)}")
    if report["exits"] or report["locked"]:
        say("Add the missing link, look for a locked or one-way one, or mark the space as unoccupied.")
    else:
        say("The building has no exit. An exit is a link to 'outdoors'.")


def _show_floors(floors: list[dict[str, Any]]) -> None:
    first = 0 if any(floor["building"] for floor in floors) else 1
    rows = (
        (f["building"], f"{f['floor']} {f['name']}", f"{f['spaces']:,}", f"{f['area_m2']:,.0f}", f["exits"])
        for f in floors
    )
    say_table(("Building", "Floor", "Spaces", "Area (m2)", "Exits")[first:], (row[first:] for row in rows))
