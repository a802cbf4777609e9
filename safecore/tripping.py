"""Which readings should not wait for the next cycle."""

from safecore.cycle import State
from safecore.hazards.coverage import coverage_of
from safecore.hazards.detection import detection_level
from safecore.hazards.sensing import level_of
from safecore.model.observation import Reading


def would_trip(state: State, reading: Reading) -> bool:
    """Whether this reading sets a hazard that is not yet in force, or is a new detection."""
    sensor, fusion = reading.sensor, state.fusion
    coverage = state.ledger.coverages.get(sensor.id) or coverage_of(
        sensor, state.site, state.policy, state.thresholds
    )
    level = level_of(reading)
    if level is None or coverage.quiet[0] <= (reading.value or 0) <= coverage.quiet[1]:
        return False
    detects_at = detection_level(coverage, state.policy)
    if detects_at is not None and level >= detects_at and sensor.id not in fusion.detecting:
        return True
    return sensor.id not in fusion.isolated and any(
        level > limits.on and place not in fusion.conditions.of(kind)
        for (place, kind), limits in coverage.limits.items()
    )
