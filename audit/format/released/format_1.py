"""Format 1, as release 0.1.0 wrote it."""

import re
from pathlib import Path
from typing import Final

from audit.format.tables import RecordFormat, columns_of

_CHAINED: Final = {
    "sc_runs": "kind #drill started origin? building policy software account sources",
    "sc_documents": "name document",
    "sc_places": "id name type kind whole #floor? source? target? #width_mm? #is_exit",
    "sc_thresholds": "place? #fire_on #fire_off #smoke_on #smoke_off #raised reason",
    "sc_sensors": "#number id quantity unit place whole #declared",
    "sc_readings": "#time_ms #sensor #value? raw #is_number #late #gateway_ms?",
    "sc_positions": "#time_ms occupant space #step_free #mobility #tracked #gateway_ms?",
    "sc_actions": "#time_ms kind target operator reason refusal?",
    "sc_changes": "#time_ms place kind #active",
    "sc_evidence": "#time_ms place kind sensor quantity unit #reading_ms raw #is_number #risk #threshold "
    "threshold_in_unit?",
    "sc_health": "#time_ms sensor health",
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
    "sc_notes": "#time_ms? kind detail message #count #gateway_ms?",
    "sc_snapshots": "state journal",
}
_INDEXES: Final = {
    "sc_cycles_by_time": ("sc_cycles", "run time_ms"),
    "sc_places_by_id": ("sc_places", "run id"),
    "sc_sensors_by_number": ("sc_sensors", "run number"),
    "sc_changes_by_place": ("sc_changes", "run place kind time_ms"),
    "sc_evidence_by_place": ("sc_evidence", "run place kind time_ms"),
    "sc_decisions_by_id": ("sc_decisions", "id run"),
    "sc_decisions_by_occupant": ("sc_decisions", "occupant run cycle"),
    "sc_positions_by_occupant": ("sc_positions", "occupant run cycle"),
    "sc_rescues_by_occupant": ("sc_rescues", "occupant run cycle"),
}
_VIEWS: Final = Path(__file__).with_name("format_1_views.sql").read_text(encoding="utf-8")

FORMAT_1: Final = RecordFormat(
    1,
    {name: columns_of(spec) for name, spec in _CHAINED.items()},
    _INDEXES,
    dict(re.findall(r"CREATE VIEW (\w+) AS([^;]*);", _VIEWS)),
)
