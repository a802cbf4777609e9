"""Where more detectors would do the most good.

A detector helps by an earlier alarm, and by showing the core a space that it could not see. Each sampled
fire is run a few times to learn what both are worth in it, and detectors are then chosen one by one from
those estimates. They are only estimates: the choice is checked by full runs on fresh fires.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import Final

import numpy as np

from safecore.model.quantities import QUANTITIES, Quantity
from sim.engine import simulate
from sim.fire.detectors import detectors_in, installed, whole_spaces
from sim.result import Result
from sim.scenario.definition import Scenario
from sim.studies.runs import Row
from sim.topology import topology_of

ADDED: Final[Quantity] = "smoke"


def with_detectors(scenario: Scenario, places: Iterable[str]) -> Scenario:
    sensors = (*(scenario.fire.sensors or ()), *detectors_in(places, [ADDED]))
    return replace(scenario, fire=replace(scenario.fire, sensors=sensors))


def candidates(scenario: Scenario) -> list[str]:
    """The spaces that have no smoke detector."""
    site, sensors = topology_of(scenario.building).site, scenario.fire.sensors or ()
    watched = {site.place(p) for s in sensors if s.quantity in ("smoke", "smoke_alarm") for p in s.places}
    return [place for place in whole_spaces(scenario.building) if place not in watched]


def _detection_times(scenario: Scenario, places: list[str]) -> dict[str, float]:
    trial = installed(
        replace(scenario.fire, sensors=detectors_in(places, [ADDED])), topology_of(scenario.building)
    )
    sounding = trial.rows >= (QUANTITIES[ADDED].detects_at or 0)
    return {
        trial.sensors[number].places[0]: float(column.argmax() * trial.step_s)
        for number, column in zip(trial.stirred.tolist(), sounding.T, strict=True)
        if column.any()
    }


def _where_harmed(result: Result) -> Counter[str]:
    trace = result.trace
    lost_s = {span.place: span.start_s for span in reversed(trace.spans)}
    stays = zip(trace.space.tolist(), trace.leave_s.tolist(), strict=True)
    return Counter(
        place for space, until_s in stays if until_s > lost_s.get(place := trace.topology.places[space], inf)
    )


def worth(scenario: Scenario) -> Row:
    """In one fire, how many fewer each candidate would leave harmed, by its alarm and by its view."""
    base = simulate(scenario)
    times = _detection_times(scenario, candidates(scenario)) if base.harmed else {}
    alarm_s = base.trace.end_s if base.alarm_s is None else base.alarm_s
    sooner = sorted((time_s, place) for place, time_s in times.items() if time_s < alarm_s)
    tried = sorted({sooner[0], sooner[len(sooner) // 2]}) if sooner else []
    harmed = [*(simulate(with_detectors(scenario, [place])).harmed for _, place in tried), base.harmed]
    known_s = [*(time_s for time_s, _ in tried), alarm_s]
    by_alarm = {place: base.harmed - float(np.interp(time_s, known_s, harmed)) for time_s, place in sooner}
    # What a view of everything adds is shared among the unwatched spaces in which people were harmed.
    blind = {place: people for place, people in _where_harmed(base).items() if place in times}
    rest = harmed[0] - simulate(with_detectors(scenario, times)).harmed if blind and harmed[0] else 0
    by_view = {place: rest * people / sum(blind.values()) for place, people in blind.items()}
    return {"by_alarm": by_alarm, "by_view": by_view}


def choose(rows: Sequence[Row], count: int) -> list[str]:
    """The best place first. There are fewer than asked for if no other is expected to help."""
    places = sorted({place for row in rows for key in ("by_alarm", "by_view") for place in row[key]})
    by_alarm = np.array([[row["by_alarm"].get(place, 0) for place in places] for row in rows])
    by_view = np.array([sum(row["by_view"].get(place, 0) for row in rows) for place in places])
    saved, chosen = np.zeros((len(rows), 1)), list[int]()
    for _ in range(min(count, len(places))):
        # Only the first detector to sound raises the alarm.
        gains = np.maximum(by_alarm - saved, 0).sum(axis=0) + by_view
        gains[chosen] = 0
        if gains.max() <= 0:
            break
        chosen.append(int(gains.argmax()))
        saved = np.maximum(saved, by_alarm[:, chosen[-1:]])
    return [places[number] for number in chosen]
