"""The fixed values of the method. `specs.provenance` says where each comes from."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Final


def _fixed(**values: int) -> Mapping[str, int]:
    return MappingProxyType(values)


METHOD: Final = 2  # Raised whenever the same inputs can give other decisions.

REMEMBER_LEAVING_MS: Final = 600_000

# The risk score (Equation 2), in thousandths.
RISK: Final = _fixed(fire=900, smoke=500, crowding=300, blocked=1_000, warning=250, unknown=200)
HAZARD_OVER_DOUBT: Final = 1_000  # Summed risks scale hazards by this.
PART_OVER_THRESHOLD: Final = 1_000  # And a part that reads as a hazard itself by this.

# A step's cost (Equations 3 and 5), in thousandths.
MIN_STEP_COST: Final = 100
VALUE_WEIGHT: Final = 500
PAPER_RISK_WEIGHT: Final = 8
CROWDING_WEIGHT: Final = 4_000
CLIMB_COST: Final = 12_000
FIRE_PROXIMITY: Final = (1_000, 500)  # One and two spaces away from a fire.

# Crowding and its projection (Equation 4), in thousandths.
PEOPLE_PER_M2: Final = _fixed(room=1_000, corridor=2_000, lobby=2_000, stair=2_000, lift=2_000)
RETENTION: Final = 850
SPREAD: Final = 300
EVAPORATION: Final = 150
SMOOTHING: Final = 400
PROJECTION_TICK_MS: Final = 5_000
PROJECTION_SETTLES_AFTER: Final = 12

# The node-value table (paper 3.6), in thousandths.
VALUE_EVENTS: Final = _fixed(fire=-2_000, smoke=-1_000, blocked=-1_000, congested=-200, evacuated=50)
VALUE_RANGE: Final = (-5_000, 500)
CONGESTED: Final = 800

# Capacity coordination.
SPEED_MM_PER_S: Final = _fixed(level=1_190, stairs=920)
FLOW_PER_M_PER_KS: Final = _fixed(level=1_300, stairs=1_010)  # People a metre passes in 1,000 s.
BOUNDARY_LAYER_MM: Final = 300
MIN_EFFECTIVE_WIDTH_MM: Final = 200
SMALLEST_CROWD: Final = 20  # Fewer people than this are not booked again.

# The forecast. Levels are in thousandths of the level that would close the place.
TRACE_LEVEL: Final = 62
RISING_FROM: Final = 500  # For heat and the gases of clean air, which have no trace.
LEAST_RISE: Final = 80
RISE_WITHIN_MS: Final = 60_000
FIRST_SIGN_LEAVES_MS: Final = 20_000  # After a trace or a pre-alarm.
SIGN_LASTS_MS: Final = 300_000
HORIZON_MS: Final = 120_000
LEAST_NOTICE_MS: Final = 10_000  # A threat that comes this near with nothing sensed is put off.
LEAST_DEFERRAL_MS: Final = 15_000
FOUND_LATE_LEVEL: Final = 3_000  # A first hazard that reads this much at once is well developed.
SMOKE_MM_PER_S: Final = 750
SMOKE_MS: Final = _fixed(up=10_000, down=180_000, forced_down=15_000, door=20_000, shut_door=180_000)
FILLING_MS_PER_M2: Final = 400  # For smoke to come down to the top of a door.
MOST_FILLING_MS: Final = 90_000

# Deadlines.
# A second too late costs this many of walking. Sensors that find a fire early close a place before it harms.
LATENESS_WEIGHT: Final = _fixed(found_early=3, found_late=8)
CLOSING_MARGIN_MS: Final = 15_000  # And they close it suddenly, which turns round everyone on the way there.
TIME_TO_START_MS: Final = 60_000  # From the first hazard until people can be counted on to move.
MOST_DETOUR_MS: Final = 480_000  # The most walking that being late at one place is worth.
NEARLY_THROUGH_MS: Final = 15_000
REVIEW_MS: Final = 10_000
REVIEW_CROWD: Final = 400  # Above this, the time between reviews grows as the square of the crowd.

# Shelter and refuges.
CROWD_REFRESH_MS: Final = 60_000  # How often the details for a large cut-off crowd are brought up to date.
HEAD_HEIGHT_MM: Final = 2_000
PASSABLE_CEILING_C: Final = 150
REFUGE_WITHIN_MM: Final = 60_000
SMALLEST_REFUGE_CM2: Final = 20_000
