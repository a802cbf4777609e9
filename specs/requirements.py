"""The requirements, each with the code that meets it and the checks that establish it.

A proved check `gate.x` is `theorem_x` in `twins/gate.py`. Any other, `m.x`, is `check_x` in `checks/m.py`.
"""

from dataclasses import dataclass
from typing import Final, Literal

Level = Literal["proved", "bounded", "tested"]


@dataclass(frozen=True, slots=True)
class ProofCheck:
    id: str
    level: Level
    tool: str
    slow: bool = False  # Run only with mutation testing.


@dataclass(frozen=True, slots=True)
class Requirement:
    id: str
    text: str
    code: tuple[str, ...]  # Each is `path:name`.
    checks: tuple[ProofCheck, ...]


def _proved(name: str) -> ProofCheck:
    return ProofCheck(name, "proved", "Nagini")


def _bounded(name: str) -> ProofCheck:
    return ProofCheck(f"bounded.{name}", "bounded", "CrossHair")


def _tested(name: str) -> ProofCheck:
    return ProofCheck(f"tested.{name}", "tested", "Hypothesis")


def _inspected(name: str) -> ProofCheck:
    return ProofCheck(f"structure.{name}", "tested", "syntax tree")


def _examples(name: str) -> ProofCheck:
    return ProofCheck(name, "tested", "examples")


def _in(module: str, *names: str) -> tuple[str, ...]:
    return tuple(f"safecore/{module}.py:{name}" for name in names)


REQUIREMENTS: Final = (
    Requirement(
        "R1",
        "A released route holds no fire, smoke, blocked or excluded space and no blocked link, can be "
        "walked by that occupant from the position, and ends outdoors.",
        _in("proved/gate", "release_route"),
        (_proved("gate.route_is_safe"), _tested("gate_on_any_input")),
    ),
    Requirement(
        "R2",
        "The same holds for a path to a refuge, up to its end.",
        _in("proved/gate", "release_path"),
        (_proved("gate.refuge_path_is_safe"),),
    ),
    Requirement(
        "R3",
        "The gate accepts every safe route.",
        _in("proved/gate", "release_path") + _in("hazards/exclusion", "check_route"),
        (_proved("gate.safe_way_is_accepted"), _tested("gate_by_name")),
    ),
    Requirement(
        "R4",
        'A "no route" is accepted only where no safe route exists.',
        _in("proved/gate", "release_cut", "is_cut_off"),
        (_proved("gate.no_route_means_none_exists"),),
    ),
    Requirement(
        "R5",
        "The exclusion mask holds every hazardous space.",
        _in("proved/gate", "exclusion_mask"),
        (_proved("gate.mask_holds_every_hazard"),),
    ),
    Requirement(
        "R6",
        "Following released signs from anywhere reaches outdoors with no loop and no hazard, and a sign "
        'says "no safe way" only where there is none.',
        _in("proved/gate", "release_signs"),
        (_proved("gate.signs_lead_outdoors"), _proved("gate.no_safe_way_sign_is_true"), _tested("signs")),
    ),
    Requirement(
        "R7",
        "The chosen candidate is minimal under TWO_TIER.",
        _in("proved/two_tier", "choose", "no_worse")
        + _in("routing/ranking", "sort_two_tier", "two_tier_order"),
        (_proved("two_tier.choice_is_minimal"), _proved("two_tier.a_choice_is_made"), _tested("ranking")),
    ),
    Requirement(
        "R8",
        "A reading at the threshold sets the hazard.",
        _in("proved/latch", "fused_risk", "advance"),
        (_proved("latch.threshold_sets_hazard"), _tested("latch"), _examples("quantities.limits")),
    ),
    Requirement(
        "R9",
        "A missing reading never clears a hazard, nor does a dip shorter than the hold, nor one calm "
        "sensor while another objects.",
        _in("proved/latch", "advance", "may_clear", "settle"),
        (
            _proved("latch.missing_reading_clears_nothing"),
            _proved("latch.short_dip_clears_nothing"),
            _proved("latch.one_sensor_holds_the_hazard"),
        ),
    ),
    Requirement(
        "R10",
        "A worse reading never gives a milder state.",
        _in("proved/latch", "fused_risk", "advance", "settle"),
        (_proved("latch.worse_value_is_no_less_risk"), _proved("latch.worse_risk_is_never_milder")),
    ),
    Requirement(
        "R11",
        "Risk stays between 0 and 1.",
        _in("proved/latch", "fused_risk", "risk_score"),
        (_proved("latch.risk_stays_in_range"),),
    ),
    Requirement(
        "R12",
        "The planner and the cycle give no route that holds a hazard, and give a route whenever one exists.",
        _in("hazards/exclusion", "exclude_hazards")
        + _in("guidance/routes", "plan_routes")
        + _in("cycle", "step"),
        (_bounded("small_buildings"), _bounded("tiny_buildings"), _bounded("any_reading")),
    ),
    Requirement(
        "R13",
        "After every cycle the conditions, the sensors' health, the detections and the standby are those "
        "that the readings and the operators' actions call for.",
        _in("hazards/fuse", "fuse")
        + _in("hazards/operators", "apply_action")
        + _in("tripping", "would_trip"),
        (_tested("conditions"), _examples("readings.sensors"), _examples("readings.operators")),
    ),
    Requirement(
        "R14",
        "After every cycle every standing route is safe, and everyone who can get out has one.",
        _in("cycle", "step")
        + _in("guidance/zone", "step_zone")
        + _in("model/observation", "untracked_positions"),
        (_tested("standing_routes"), _examples("examples.guidance")),
    ),
    Requirement(
        "R15",
        "The candidates are the K cheapest loopless routes, as networkx finds them.",
        _in("routing/search", "Search"),
        (_tested("k_best"),),
    ),
    Requirement(
        "R16",
        "A rescue notice comes one period after someone is left with no route, except on standby.",
        _in("guidance/rescue", "step_rescues"),
        (_tested("rescue_notices"), _examples("shelter.notices")),
    ),
    Requirement(
        "R17",
        "Skipping idle cycles changes nothing.",
        _in("cycle", "step"),
        (_tested("idle_cycles"),),
    ),
    Requirement(
        "R18",
        "With hazards fixed, following the default policy's advice step by step leads outdoors.",
        _in("guidance/zone", "step_zone"),
        (_tested("advice_leads_outdoors"),),
    ),
    Requirement(
        "R19",
        "The order of the input, the hash seed, and saving and loading the state change nothing.",
        _in("model/graph", "compile_site") + _in("snapshot", "dump_state", "load_state"),
        (
            _tested("input_order"),
            ProofCheck("repeatable.hash_seed", "tested", "seeded incidents"),
            _examples("saved.states"),
        ),
    ),
    Requirement(
        "R20",
        "No plain stand-in is needed while the code is as shipped.",
        _in("plain", "guide_plainly", "fuse_plainly", "plain_world"),
        (_tested("no_fallback"),),
    ),
    Requirement(
        "R21",
        "A broken search cannot get a bad route out, and a broken fallback stops with an error.",
        _in("routing/planner", "Planner"),
        (_tested("broken_search"), _examples("examples.broken_fallback")),
    ),
    Requirement(
        "R22",
        "Input that makes no sense is refused, with its cause.",
        _in("model/errors", "InputError"),
        (_examples("examples.refusals"),),
    ),
    Requirement(
        "R23",
        "The core is pure, and only the gate constructs a released route.",
        _in("proved/gate", "Route", "Cut", "Signs"),
        (_inspected("core_is_pure"), _inspected("only_the_gate_releases")),
    ),
    Requirement(
        "R24",
        "The proofs are of the shipped code, and none is vacuous or left off the list.",
        ("specs/prover/erasure.py:twin_faults",),
        (_inspected("twins_are_the_shipped_code"), _inspected("nothing_is_left_off")),
    ),
    Requirement(
        "R25",
        "The checks can fail: the prover rejects planted bugs, every branch of the core is run, and no "
        "mutant survives without a listed reason.",
        ("specs/prover/planted.py:BUGS", "specs/survivors.py:SURVIVORS"),
        (
            ProofCheck("planted.one_in_each_twin", "tested", "Nagini"),
            ProofCheck("branches.all_are_run", "tested", "coverage.py"),
            ProofCheck("planted.the_rest", "tested", "Nagini", slow=True),
            ProofCheck("mutation.no_unlisted_survivor", "tested", "mutation", slow=True),
        ),
    ),
    Requirement(
        "R26",
        "Once a working, unisolated sensor has read at its threshold, or an alarm has sounded, its places "
        "stay closed until it has read calm for the hold, or an operator has reset or reopened them.",
        _in("proved/hold", "take_level", "take_fault", "take_action", "review")
        + _in("proved/latch", "highest_under")
        + _in("hazards/ledger", "enter", "confirm"),
        (
            _proved("latch.threshold_passes_the_limit"),
            _proved("hold.place_stays_closed"),
            _proved("hold.fault_is_not_calm"),
            _proved("hold.operator_cannot_overrule_a_working_sensor"),
            _tested("early_opening"),
            _tested("holds"),
        ),
    ),
    Requirement(
        "R27",
        "No advice in force, new or standing, enters such a place. The one exception is to cross other "
        "parts of the hazard that someone is in, before the first safe space.",
        _in("proved/promise", "is_faithful", "links_behind") + _in("release", "release", "confirm_world"),
        (
            _proved("promise.advice_avoids_what_is_held"),
            _proved("promise.signs_obey_the_building_and_the_holds"),
            _tested("faithful_worlds"),
        ),
    ),
    Requirement(
        "R28",
        "No advice in force uses a lift, a locked link, a one-way link backwards or, for a step-free "
        "occupant, steps, as the building states them.",
        _in("proved/promise", "Stated", "is_faithful", "links_behind"),
        (_proved("promise.advice_obeys_the_building"),),
    ),
    Requirement(
        "R29",
        "An exception in untrusted code, or an answer that would break R4 or R26 to R28, gives the plain "
        "safe route and a recorded fault.",
        _in("cycle", "checked"),
        (
            ProofCheck("sabotage.every_untrusted_module", "tested", "planted faults"),
            _examples("lies.of_guidance"),
            _examples("lies.of_hazards"),
        ),
    ),
    Requirement(
        "R30",
        "At most 500 lines of logic are trusted and unproved, and a cycle runs no other code unchecked.",
        ("specs/trusted.py:trusted_code",),
        (
            _inspected("few_lines_are_trusted"),
            _examples("wiring.ledger"),
            _examples("wiring.people"),
            ProofCheck("sabotage.only_trusted_code_runs_unchecked", "tested", "seeded incidents"),
        ),
    ),
    Requirement(
        "R31",
        "A sensor that is burnt, or whose readings collapse, counts as failed and reopens nothing.",
        _in("hazards/doubts", "Doubts"),
        (_examples("readings.doubts"),),
    ),
    Requirement(
        "R32",
        "By default, chattering contacts and swinging headcounts do not turn advice to and fro.",
        _in("hazards/doubts", "Doubts") + _in("hazards/headcounts", "Headcounts"),
        (_tested("steady_advice"),),
    ),
    Requirement(
        "R33",
        "By default, nobody is led out of a hazard through its burning part if there is another way.",
        _in("guidance/severity", "exposure_by_part"),
        (_tested("least_exposure"),),
    ),
    Requirement(
        "R34",
        "Every threat is given with its evidence, and opens or closes nothing.",
        _in("guidance/forecast", "update_forecast"),
        (_examples("foresight.threats"),),
    ),
    Requirement(
        "R35",
        "A threatened place is used by those who can pass it before it is lost.",
        _in("routing/deadlines", "Deadlines"),
        (_examples("foresight.deadlines"),),
    ),
    Requirement(
        "R36",
        "Someone with no route is told to wait only where the way is known to be impassable, and is "
        "moved only to a refuge that is better, near and has room.",
        _in("guidance/severity", "update_severity") + _in("routing/refuges", "Refuges"),
        (_examples("shelter.waiting"), _examples("shelter.refuges")),
    ),
)

ASSUMPTIONS: Final = (
    "The sensors tell the truth, and cover the spaces that matter. A space with no sensor is taken as safe.",
    "The building model is true: its spaces, its links, and which of them are locked, one-way or stairs.",
    "Each occupant is where their last position says, and is given the route that the core released.",
    "The trusted lines pass each reading, action, position and piece of advice to the proved checks, and "
    "pass on their answers. They are counted, listed and mutation-tested, but not proved.",
    "Untrusted code returns or raises. It does not run for ever, or change the values that it is shown.",
    "A state that is loaded holds what was saved.",
    "The Python interpreter and the machine run the code as written, with arguments of the declared types.",
    "The provers are sound: Nagini, Viper and Z3 on their JVM, and CrossHair.",
    "The theorems, and the rules that the other checks compare with, say what the requirements mean.",
)
