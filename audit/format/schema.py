"""The tables of format 1. Users query the views instead.

Every table but `sc_record` and `sc_cycles` is keyed by run, cycle and a number from 0, so nothing
depends on a sequence. Columns are text or 64-bit integers: floats, dates and JSON types come back
from a database changed, which would break the hashes.
"""

from typing import Any, Final

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

REVISION: Final = "format_1"
METADATA: Final = MetaData()

_NUMBER: Final = BigInteger().with_variant(Integer, "sqlite")


def _columns(spec: str, key: bool = False) -> list[Column[Any]]:
    """Columns from their names: `#` in front marks a number, and `?` behind allows null."""
    return [
        Column(
            name.strip("#?"),
            _NUMBER if name.startswith("#") else Text,
            nullable=name.endswith("?"),
            primary_key=key,
            autoincrement=False,
        )
        for name in spec.split()
    ]


def _table(name: str, spec: str, key: str = "run #cycle #seq") -> Table:
    return Table(name, METADATA, *_columns(key, key=True), *_columns(spec), sqlite_with_rowid=False)


RECORD: Final = _table("sc_record", "#format hash", key="id")
CYCLES: Final = _table("sc_cycles", "kind #time_ms? wall_time previous #size hash", key="run #cycle")

_CHAINED: Final = {
    # What a run starts with.
    "sc_runs": "kind #drill started origin? building policy software account sources",
    "sc_documents": "name document",
    "sc_places": "id name type kind whole #floor? source? target? #width_mm? #is_exit",
    "sc_thresholds": "place? #fire_on #fire_off #smoke_on #smoke_off #raised reason",
    # What the core was told. `sensor` is the `number` of a row in `sc_sensors`.
    "sc_sensors": "#number id quantity unit place whole #declared",
    "sc_readings": "#time_ms #sensor #value? raw #is_number #late #gateway_ms?",
    "sc_positions": "#time_ms occupant space #step_free #mobility #tracked #gateway_ms?",
    "sc_actions": "#time_ms kind target operator reason refusal?",
    # What it answered.
    "sc_changes": "#time_ms place kind #active",
    "sc_evidence": "#time_ms place kind sensor quantity unit #reading_ms raw #is_number #risk #threshold "
    "threshold_in_unit?",
    "sc_health": "#time_ms sensor health",
    # A way is stored as the two halves of a JSON array: its own head, and a tail in `sc_tails` that
    # everyone behind the same corridor shares. Other long lists are shared through `sc_lists`.
    "sc_tails": "spaces links",
    "sc_lists": "names",
    "sc_decisions": "#id #time_ms occupant position event reason #standby #changed #step_free #tracked "
    "spaces_head links_head #tail exit? refuge? #first_candidate #candidates warning unknown unmonitored "
    "reopened #cut_off? #in_the_way? fault?",
    "sc_candidates": "#decision spaces_head links_head #tail exit #risk #divisor #cost #queue_ms queue_link?",
    "sc_signs": "#time_ms space link? toward?",
    "sc_rescues": "#time_ms #decision occupant #tracked position #position_age_ms #duration_ms refuge? "
    "access_point? hazards_between #standby",
    "sc_faults": "#time_ms fault",
    # What happened around the core.
    "sc_notes": "#time_ms? kind detail message #count #gateway_ms?",
    "sc_snapshots": "state journal",
}
CHAINED: Final = {name: _table(name, spec) for name, spec in _CHAINED.items()}

for _name, _table_name, _indexed in (
    ("sc_cycles_by_time", "sc_cycles", "run time_ms"),
    ("sc_places_by_id", "sc_places", "run id"),
    ("sc_sensors_by_number", "sc_sensors", "run number"),
    ("sc_changes_by_place", "sc_changes", "run place kind time_ms"),
    ("sc_evidence_by_place", "sc_evidence", "run place kind time_ms"),
    ("sc_decisions_by_id", "sc_decisions", "id run"),
    ("sc_decisions_by_occupant", "sc_decisions", "occupant run cycle"),
    ("sc_positions_by_occupant", "sc_positions", "occupant run cycle"),
    ("sc_rescues_by_occupant", "sc_rescues", "occupant run cycle"),
):
    Index(_name, *(METADATA.tables[_table_name].c[column] for column in _indexed.split()))
