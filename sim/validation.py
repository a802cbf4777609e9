"""The IMO (MSC.1/Circ.1533) and RiMEA verification tests, run on `flow` movement.

The tests were written for models with a floor plan. Here each is a graph whose lengths run from the
middle of one space to the middle of the next.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Final

import numpy as np

from safecore import DEFAULT_POLICY, OUTDOORS, Building, Link, Occupant, Position, Space
from safecore.model.building import LinkKind
from safecore.model.parameters import SPEED_MM_PER_S
from sim.engine import simulate
from sim.result import Result, Trace
from sim.scenario.chance import draw_delays
from sim.scenario.definition import PreMovement, Scenario
from sim.topology import Floats

# From jupedsim-network 0.5.0 with no walk to the door; `benchmarks.simulation` gives it our lengths.
PEER_S: Final = {"room": 109, "four exits": 274, "two exits": 549}
PEER_TOLERANCE: Final = 0.15
_NEAREST_EXIT: Final = replace(DEFAULT_POLICY, coordination="none")


@dataclass(frozen=True, slots=True)
class MovementTest:
    test: str
    set_up: str
    expected: str
    measured: str
    passed: bool


def _space(name: str, area_m2: float, floor: int = 0) -> Space:
    return Space(name, floor=floor, area_cm2=round(area_m2 * 10_000))


def _link(source: str, target: str, length_m: float, width_m: float, kind: LinkKind = "door") -> Link:
    return Link(f"{source} to {target}", source, target, kind, round(length_m * 1000), round(width_m * 1000))


def _people(space: str, count: int, mobility: float = 1) -> tuple[Position, ...]:
    return tuple(
        Position(Occupant(f"{space}{n}", mobility=round(mobility * 1000)), space) for n in range(count)
    )


def _scenario(spaces: list[Space], links: list[Link], people: tuple[Position, ...]) -> Scenario:
    return Scenario(Building("Test", tuple(spaces), tuple(links)), people, _NEAREST_EXIT)


def _clearance_s(result: Result) -> float:
    return result.max_time_s if result.max_time_s and result.evacuated == result.occupants else np.inf


def _out_s(result: Result) -> Floats:
    return np.array([journey.out_s or np.inf for journey in result.journeys])


def _near_peer(time_s: float, case: str) -> bool:
    return abs(time_s / PEER_S[case] - 1) <= PEER_TOLERANCE


def _corridor(people: tuple[Position, ...]) -> Scenario:
    return _scenario([_space("corridor", 80)], [_link("corridor", OUTDOORS, 40, 2, "opening")], people)


def walk_corridor() -> MovementTest:
    time_s = _clearance_s(simulate(_corridor(_people("corridor", 1, 1000 / SPEED_MM_PER_S["level"]))))
    return MovementTest("IMO 1", "1 m/s along 40 m", "40 s", f"{time_s:.1f} s", abs(time_s - 40) < 0.1)


def _walk_stair(test: str, way: str, floor: int) -> MovementTest:
    spaces = [_space("start", 10, floor), _space("end", 10)]
    links = [_link("start", "end", 10, 2, "stair"), _link("end", OUTDOORS, 0, 2)]
    people = _people("start", 1, 1000 / SPEED_MM_PER_S["stairs"])
    time_s = _clearance_s(simulate(_scenario(spaces, links, people)))
    return MovementTest(test, f"1 m/s {way} 10 m of stair", "10 s", f"{time_s:.1f} s", abs(time_s - 10) < 0.1)


def climb_stair() -> MovementTest:
    return _walk_stair("IMO 2", "up", -1)


def descend_stair() -> MovementTest:
    return _walk_stair("IMO 3", "down", 1)


def small_room() -> Scenario:
    return _scenario([_space("room", 40)], [_link("room", OUTDOORS, 4, 1)], _people("room", 100))


def exit_flow() -> MovementTest:
    result = simulate(small_room())
    time_s, flow = _clearance_s(result), 99 / float(np.ptp(_out_s(result)))
    return MovementTest(
        "IMO 4",
        "100 people, 8 × 5 m room, 1 m exit",
        f"at most 1.33 people/s; within 15% of {PEER_S['room']} s",
        f"{flow:.2f} people/s; {time_s:.0f} s",
        flow <= 1.33 and _near_peer(time_s, "room"),
    )


def response_times() -> MovementTest:
    room = _scenario([_space("room", 40)], [_link("room", OUTDOORS, 4, 100)], _people("room", 10))
    scenario = replace(room, pre_movement=PreMovement(10, 100, "uniform"))
    began_s = _out_s(simulate(scenario)) - 4_000 / SPEED_MM_PER_S["level"]
    error_s = float(np.abs(began_s - draw_delays(scenario)).max())
    measured = f"largest error {error_s:.2f} s"
    return MovementTest(
        "IMO 5", "10 people, delays of 10 to 100 s", "each starts on time", measured, error_s < 0.05
    )


def speed_distribution() -> MovementTest:
    from scipy.stats import kstest

    low, high = 0.97, 1.62
    people = _people("hall", 50, (low + high) / 2 * 1000 / SPEED_MM_PER_S["level"])
    hall = _scenario([_space("hall", 2_000)], [_link("hall", OUTDOORS, 40, 100)], people)
    speeds = 40 / _out_s(simulate(replace(hall, jitter=(high - low) / (high + low))))
    p_value = kstest(speeds, "uniform", (low, high - low)).pvalue
    return MovementTest(
        "IMO 7",
        "50 people, speeds uniform on 0.97 to 1.62 m/s",
        "the walked speeds fit",
        f"{speeds.min():.2f} to {speeds.max():.2f} m/s; Kolmogorov–Smirnov p = {p_value:.2f}",
        bool(p_value > 0.05 and speeds.min() > low - 0.01 and speeds.max() < high + 0.01),
    )


def _cross_against(opposing: int) -> float:
    """When the last of 100 enters the far room.

    The far exit is a step down. Those who oppose are step-free, so theirs is the distant one.
    """
    spaces = [_space("near", 100), _space("corridor", 20), _space("far", 100)]
    links = [
        _link("near", "corridor", 10, 2, "opening"),
        _link("corridor", "far", 10, 2, "opening"),
        _link("far", OUTDOORS, 5, 10, "stair"),
        _link("near", OUTDOORS, 200, 10),
    ]
    against = tuple(Position(Occupant(f"far{n}", step_free=True), "far") for n in range(opposing))
    result = simulate(_scenario(spaces, links, _people("near", 100) + against))
    trace = result.trace
    crossed_s = trace.enter_s[(trace.who < 100) & (trace.space == trace.topology.number["far"])]
    return float(crossed_s.max()) if len(crossed_s) == 100 and _clearance_s(result) < np.inf else np.inf


def counterflow() -> MovementTest:
    times_s = [_cross_against(opposing) for opposing in (0, 10, 50, 100)]
    return MovementTest(
        "IMO 8",
        "100 people cross a 2 m corridor against 0, 10, 50 and 100",
        "the time rises",
        ", ".join(f"{time_s:.0f}" for time_s in times_s) + " s",
        all(less < more < np.inf for less, more in pairwise(times_s)),
    )


def large_room(exits: int) -> Scenario:
    """Each exit has its own part of the room, as if people took the nearest."""
    parts = [f"part{n}-" for n in range(exits)]
    links = [_link(part, OUTDOORS, 20 / exits, 1) for part in parts]
    links += [_link(one, other, 15, 10, "opening") for one, other in pairwise(parts)]
    people = tuple(person for part in parts for person in _people(part, 1_000 // exits))
    return _scenario([replace(_space(part, 600 / exits), part_of="room") for part in parts], links, people)


def halved_exits() -> MovementTest:
    four_s, two_s = (_clearance_s(simulate(large_room(exits))) for exits in (4, 2))
    return MovementTest(
        "IMO 9",
        "1,000 people, 30 × 20 m, four 1 m exits and then two",
        f"about double; within 15% of {PEER_S['four exits']} and {PEER_S['two exits']} s",
        f"{four_s:.0f} and {two_s:.0f} s",
        1.8 < two_s / four_s < 2.2 and _near_peer(four_s, "four exits") and _near_peer(two_s, "two exits"),
    )


def stair_queue() -> MovementTest:
    spaces = [_space("room", 40), _space("corridor", 24), _space("foot", 4), _space("top", 20, 1)]
    links = [
        _link("room", "corridor", 8.5, 2),
        _link("corridor", "foot", 7, 2, "opening"),
        _link("foot", "top", 4, 2, "stair"),
        _link("top", OUTDOORS, 2, 2),
    ]
    trace = simulate(_scenario(spaces, links, _people("room", 150))).trace
    at_door, at_stair = (_queued(trace, link) for link in ("room to corridor", "foot to top"))
    return MovementTest(
        "IMO 11",
        "150 people, a room, a 2 m corridor and an upward stair",
        "queues at the door and at the foot of the stair",
        f"{at_door} queued at the door, {at_stair} at the stair",
        min(at_door, at_stair) > 75,
    )


def _queued(trace: Trace, link: str) -> int:
    """How many passed a link at the first instant that the person ahead allowed."""
    arc = trace.topology.arcs_of[link][0]
    gaps_s = np.diff(np.sort(trace.enter_s[trace.arc == arc]))
    return int(np.isclose(gaps_s, 1 / trace.topology.flow_per_s[arc]).sum())


def exit_choice() -> MovementTest:
    links = [
        replace(_link("room", OUTDOORS, length_m, 1), id=name)
        for name, length_m in (("near", 18), ("far", 23))
    ]
    room = _scenario([_space("room", 600)], links, _people("room", 1_000))
    exits = simulate(replace(room, policy=DEFAULT_POLICY)).exits
    return MovementTest(
        "RiMEA 11",
        "1,000 people, two exits on one wall",
        "the nearer is preferred, and some divert",
        f"{exits['near']} near, {exits['far']} far",
        exits["near"] > exits["far"] > 0,
    )


CHECKS: Final[tuple[Callable[[], MovementTest], ...]] = (
    walk_corridor,
    climb_stair,
    descend_stair,
    exit_flow,
    response_times,
    speed_distribution,
    counterflow,
    halved_exits,
    stair_queue,
    exit_choice,
)


def validate() -> tuple[MovementTest, ...]:
    """Run every test."""
    return tuple(check() for check in CHECKS)
