"""Worked examples of saved states: those of an earlier release, and those that have been altered."""

from dataclasses import replace
from typing import Final

from safecore import DEFAULT_POLICY, Occupant, Position, Sensor, State, dump_state, load_state
from safecore.model.outcome import Advice
from safecore.sample import FIVE_ROOMS
from safecore.snapshot import load_facts, records_in_a_state
from specs.model.counterexample import same
from specs.model.drill import Drill, refused, worked
from specs.results import CheckOutcome

_SMOKE: Final = Sensor("S", "smoke", ("hall",))
# Release 0.1.0 saved this at 5 s. The hall's smoke has just gone, the store has read 900 °C, and the
# lounge's alarm has sounded and failed.
_FORMAT_1: Final = """
{"format":1, "state":[5000, false, {"Fusion":[{"Conditions":[{"set":["lounge", "store"]}, {"set":["hall",
"store"]}, {"set":[]}, {"set":[]}, {"set":[]}, {"set":["lounge"]}, {"set":[]}, {"set":["hall", "lounge",
"store"]}]}, {"map":[["A", {"Sensor":["A", "fire_alarm", ["lounge"], ""]}], ["H", {"Sensor":["H",
"temperature", ["store"], ""]}], ["S", {"Sensor":["S", "smoke", ["hall"], ""]}]]}, {"map":[["A",
["lounge"]], ["H", ["store"]], ["S", ["hall"]]]}, {"map":[["hall", ["S"]], ["lounge", ["A"]], ["store",
["H"]]]}, {"map":[["A", {"Reading":[5000, {"Sensor":["A", "fire_alarm", ["lounge"], ""]}, null, "",
false]}], ["H", {"Reading":[0, {"Sensor":["H", "temperature", ["store"], ""]}, 900000000, "", false]}],
["S", {"Reading":[5000, {"Sensor":["S", "smoke", ["hall"], ""]}, 0, "", false]}]]}, {"map":[["H", 0], ["S",
5000]]}, {"map":[["A", "faulty"]]}, {"set":[]}, {"map":[]}, {"map":[[["hall", "smoke"], {"map":[["S",
{"Latch":[2, false, 0]}]]}], [["lounge", "fire"], {"map":[["A", {"Latch":[2, true, -1]}]]}], [["store",
"fire"], {"map":[["H", {"Latch":[2, true, -1]}]]}], [["store", "smoke"], {"map":[["H", {"Latch":[2, true,
-1]}]]}]]}, {"set":[]}, 100000, {"map":[]}, {"set":[]}]}, [{"Zone":[null, {"Crowd":[{"map":[["office", 1]]},
{"map":[]}, {"map":[]}, {"map":[]}, 1]}, {"map":[["hall", -1000], ["lounge", -2000], ["store", -3000]]},
{"map":[["hall", [0, 0]], ["lounge", [200, 0]], ["store", [0, 0]]]}, [-1, 2, 0, -1, 4, 10], {"map":[["P1",
4]]}, {"map":[["P1", {"Decision":[1, 0, {"Plan":[{"Occupant":["P1", false, 1000, true]}, "office",
{"Route":[4, [4, 0], 0]}, {"Graph":[0]}, [[{"Score":[0, 1, 17300]}, [4, 0], 0, null]], null, [], [],
["office", "kitchen"], [], null]}, "first", false, true]}]]}, {"set":[]}, 1]}], {"map":[["P1",
{"Position":[{"Occupant":["P1", false, 1000, true]}, "office", 0]}]]}, {"Rescues":[{"map":[]}, {"map":[]},
null]}, 1, {"map":[]}], "cut_off":[]}
"""


def _reload(state: State) -> State:
    return load_state(FIVE_ROOMS, DEFAULT_POLICY, dump_state(state))


def check_states() -> CheckOutcome:
    """A saved state keeps its hazards and people, and cannot bring in what a cycle would refuse."""

    def a_state_of_the_first_release_goes_on() -> None:
        drill = Drill()
        drill.state = load_state(FIVE_ROOMS, DEFAULT_POLICY, _FORMAT_1)
        facts = load_facts(FIVE_ROOMS, _FORMAT_1)
        same(
            "the facts", (facts.conditions, facts.positions), (drill.state.conditions, drill.state.positions)
        )
        for time_s, way_out in ((10, "back"), (64, "back"), (65, "front"), (95, "front")):
            outcome = drill.at(time_s, (_SMOKE, 0), (Sensor("H", "temperature", ("store",)), 0))
            drill.expect(
                "the way out", (drill.state.standing()["P1"].plan.exit, outcome.faults), (way_out, ())
            )
        drill.expect("the fire", drill.state.conditions.fire, {"lounge", "store"})

    def a_record_that_is_no_longer_kept_is_dropped() -> None:
        drill = Drill()
        same("the first state", _reload(drill.state), drill.state)
        drill.at(0, (_SMOKE, 0))
        renamed = dump_state(drill.state).replace("Rescues", "Gone").replace(" rescues", " gone")
        same("the state", load_state(FIVE_ROOMS, DEFAULT_POLICY, renamed), drill.state)
        names = [record.__name__ for record in records_in_a_state()]
        same("the names of the records", sorted(names), sorted(set(names)))
        same("the threats", drill.state.threats, {})

    def an_altered_state_is_refused() -> None:
        drill = Drill()
        drill.at(0, (_SMOKE, 300_000), Position(Occupant("P1"), "office"))
        state, (advice,) = drill.state, drill.state.advice
        cleared = replace(state.fusion, conditions=replace(state.conditions, smoke=frozenset()))
        refused("still holds", lambda: _reload(replace(state, fusion=cleared)))
        refused("people indoors", lambda: _reload(replace(state, positions={})))
        refused("saved signs", lambda: _reload(replace(state, advice=(Advice(advice.standing),))))

    return worked(
        a_state_of_the_first_release_goes_on,
        a_record_that_is_no_longer_kept_is_dropped,
        an_altered_state_is_refused,
    )
