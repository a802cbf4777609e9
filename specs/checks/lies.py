"""Worked examples of what each check refuses. Every lie must cost a fault, and nobody their safe way out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Final
from unittest.mock import patch

from safecore import (
    MICRO,
    OUTDOORS,
    Action,
    Building,
    Change,
    Conditions,
    CutOff,
    Decision,
    GateError,
    Link,
    Observation,
    Occupant,
    Outcome,
    Plan,
    Position,
    Reading,
    Sensor,
    Space,
    cycle,
    exclude_hazards,
    plan_routes,
)
from safecore.guidance.briefing import Proposal
from safecore.hazards.exclusion import world_of
from safecore.hazards.fusion import Fused
from safecore.sample import FIVE_ROOMS
from specs.model.counterexample import require
from specs.model.drill import Drill, refused, worked
from specs.model.rules import Rules
from specs.results import CheckOutcome

_SMOKE: Final = Sensor("smoke", "smoke", ("hall",))
_ALARM: Final = Sensor("alarm", "fire_alarm", ("hall",))
_P1: Final = Position(Occupant("P1"), "office")
_THICK: Final = (_SMOKE, 300_000)
_STEPS: Final = Building(
    "Steps and a ramp",
    (Space("a"), Space("b")),
    (
        Link("steps", "a", OUTDOORS, "stair", 1_000),
        Link("door", "a", "b"),
        Link("ramp", "b", OUTDOORS, "ramp"),
    ),
)


@contextmanager
def _lying(stage: str, change: Callable[[Any], Any]) -> Iterator[None]:
    real = getattr(cycle, stage)
    with patch.object(cycle, stage, lambda *given: change(real(*given))):
        yield


def _proposing(**changes: Any) -> Any:
    return _lying("guide", lambda answer: (answer[0], replace(answer[1], **changes)))


def _deciding(change: Callable[[Decision], Decision]) -> Any:
    def lie(proposal: Proposal) -> Proposal:
        return replace(proposal, decisions=tuple(map(change, proposal.decisions)))

    return _lying("guide", lambda answer: (answer[0], lie(answer[1])))


def _planning(**changes: Any) -> Any:
    return _deciding(lambda decision: replace(decision, plan=replace(decision.plan, **changes)))


def _expect_fault(drill: Drill, outcome: Outcome, cause: str, *hazards: str) -> None:
    require(len(outcome.faults) == 1 and cause in outcome.faults[0], f"{outcome.faults} do not say {cause!r}")
    rules = Rules(drill.state.site.building, hazards)
    rules.check_advice(drill.state, drill.state.positions)
    rules.check_signs(drill.state.signs())


def _started(building: Building = FIVE_ROOMS, *people: Position) -> Drill:
    drill = Drill(building)
    drill.act(0, "start", "")
    drill.at(1, *people or [_P1], *([_SMOKE, _ALARM] if building is FIVE_ROOMS else []))
    return drill


def _plan(drill: Drill, position: Position, **hazards: list[str]) -> Plan:
    return plan_routes(exclude_hazards(drill.state.site, **hazards), [position])[0]


def check_of_guidance() -> CheckOutcome:
    """Advice that is stale, misplaced, misnumbered or for someone else gives way to the plain route."""

    def a_standing_route_is_left_in_the_smoke() -> None:
        drill = _started()
        with patch("safecore.guidance.triggers.Triggers.affect", return_value=False):
            outcome = drill.at(5, _THICK)
        _expect_fault(drill, outcome, "the route of 'P1'", "hall")
        drill.expect(
            "the plain route", [(d.plan.exit, d.changed) for d in outcome.decisions], [("back", True)]
        )
        drill.expect("the faults once guidance is back", drill.at(10, _THICK).faults, ())

    def a_standing_route_starts_in_the_smoke() -> None:
        drill = _started()
        with _proposing(decisions=()):
            outcome = drill.at(5, (Sensor("here", "smoke", ("office",)), 300_000))
        _expect_fault(drill, outcome, "the route of 'P1'", "office")

    def standing_signs_are_left_in_the_smoke() -> None:
        drill = _started()
        with _proposing(signs={}):
            _expect_fault(drill, drill.at(5, _THICK), "the signs", "hall")

    def signs_change_for_the_worse() -> None:
        drill = _started()
        arcs = drill.state.advice[0].sign_arcs
        for time_s, lie in enumerate(((*arcs[:-1], -1), (*arcs[:-1], arcs[-1] ^ 1)), 5):
            with _proposing(signs={0: lie}):
                _expect_fault(drill, drill.at(time_s, (_SMOKE, 0)), "the signs")
        with _proposing(signs={0: (0, *arcs[1:])}):  # Outdoors has no sign, so what is said of it is ignored.
            drill.expect("the faults", drill.at(10, (_SMOKE, 0)).faults, ())

    def a_sign_hides_a_way_out_by_steps() -> None:
        drill = Drill(replace(_STEPS, links=_STEPS.links[:2]))
        with _proposing(signs={0: (-1, -1, -1)}):
            _expect_fault(drill, drill.at(0), "the signs")

    def someone_strays_or_arrives_unnoticed() -> None:
        for position, cause in (
            (replace(_P1, space="store"), "route"),
            (Position(Occupant("P2"), "hall"), "left"),
        ):
            drill = _started()
            with _proposing(decisions=()):
                _expect_fault(drill, drill.at(5, position), cause)

    def the_alarm_is_not_passed_on() -> None:
        drill = Drill()
        drill.at(0, _P1)
        with _proposing(decisions=()):
            _expect_fault(drill, drill.act(5, "start", ""), "left without advice")

    def steps_are_given_to_someone_who_cannot_take_them() -> None:
        walker, wheeled = (Position(Occupant("P1", step_free), "a") for step_free in (False, True))
        for lie in ("occupant", "released"):
            drill = _started(_STEPS, walker)
            stairs = _plan(drill, walker)
            with _planning(**{lie: getattr(stairs, lie)}):
                _expect_fault(drill, drill.at(5, wheeled), "the route of 'P1'")
        refused("does not fit", lambda: stairs.given_to(wheeled.occupant), GateError)

    def a_plan_says_other_than_what_was_checked() -> None:
        stay = _plan(_started(), replace(_P1, space="lounge"), fire=["hall"]).released
        other = Drill().state.site.graphs[0]
        for lie in ({"position": "hall"}, {"graph": other}, {"released": None}, {"released": stay}):
            drill = _started()
            with _planning(**lie):
                _expect_fault(drill, drill.at(5, replace(_P1, space="lounge")), "the route of 'P1'")

    def a_way_from_elsewhere_is_given_as_if_from_here() -> None:
        drill = _started()
        longer = _plan(drill, replace(_P1, space="store"))
        with _planning(released=longer.released):
            _expect_fault(drill, drill.at(5, replace(_P1, space="kitchen")), "the route of 'P1'")

    def no_route_is_said_where_there_is_one() -> None:
        for spaces in (("lounge",), ("office",), ()):
            drill = _started(FIVE_ROOMS, Position(Occupant("P0"), "lounge"), _P1)
            with _planning(cut_off=CutOff(spaces, (), None, ()), released=None):
                _expect_fault(drill, drill.at(5, _THICK), "the route of", "hall")

    def one_certificate_passes_for_another() -> None:
        drill = _started(FIVE_ROOMS, *(Position(Occupant(name), "lounge") for name in ("P0", "P1")))
        false = CutOff(("store",), (), None, ())
        with _deciding(
            lambda d: replace(d, plan=replace(d.plan, cut_off=false)) if d.plan.occupant.id == "P1" else d
        ):
            _expect_fault(drill, drill.at(5, _THICK), "the route of 'P1'", "hall")

    def no_route_is_said_of_another_place() -> None:
        drill = _started(FIVE_ROOMS, replace(_P1, space="lounge"))
        with _planning(position="store", released=None):
            _expect_fault(drill, drill.at(5, _THICK), "the route of 'P1'", "hall")

    def a_new_route_is_passed_off_as_the_old() -> None:
        for position, hazards in (
            (_P1, [_THICK]),
            (replace(_P1, space="lounge"), []),
            (Position(Occupant("P2"), "hall"), []),
        ):
            drill = _started()
            with _deciding(lambda decision: replace(decision, changed=False)):
                _expect_fault(
                    drill, drill.at(5, position, *hazards), "without saying so", *["hall"] * len(hazards)
                )
        drill = _started(FIVE_ROOMS, replace(_P1, space="lounge"))
        with _deciding(lambda decision: replace(decision, changed=False)):
            _expect_fault(drill, drill.at(5, _THICK), "without saying so", "hall")

    def decisions_are_out_of_turn() -> None:
        def twice(answer: tuple[Any, Proposal]) -> tuple[Any, Proposal]:
            (decision,) = answer[1].decisions
            return answer[0], replace(answer[1], decisions=(decision, replace(decision, id=decision.id + 1)))

        for lie in (
            _deciding(lambda d: replace(d, id=1)),
            _deciding(lambda d: replace(d, time_ms=0)),
            _lying("guide", twice),
        ):
            drill = _started()
            with lie:
                _expect_fault(drill, drill.at(5, _THICK), "out of turn", "hall")

    def rescuers_are_called_while_guidance_is_down() -> None:
        drill = _started(FIVE_ROOMS, replace(_P1, space="lounge"))
        with patch.object(cycle, "guide", side_effect=RuntimeError):
            notices = [[n.position for n in drill.at(time_s, _THICK).rescues] for time_s in (5, 10)]
        drill.expect("the notices", notices, [["lounge"], []])

    return worked(
        a_standing_route_is_left_in_the_smoke,
        a_standing_route_starts_in_the_smoke,
        standing_signs_are_left_in_the_smoke,
        signs_change_for_the_worse,
        a_sign_hides_a_way_out_by_steps,
        someone_strays_or_arrives_unnoticed,
        the_alarm_is_not_passed_on,
        steps_are_given_to_someone_who_cannot_take_them,
        a_plan_says_other_than_what_was_checked,
        a_way_from_elsewhere_is_given_as_if_from_here,
        no_route_is_said_where_there_is_one,
        one_certificate_passes_for_another,
        no_route_is_said_of_another_place,
        a_new_route_is_passed_off_as_the_old,
        decisions_are_out_of_turn,
        rescuers_are_called_while_guidance_is_down,
    )


def _concluding(conditions: Conditions, *changes: Change, standby: bool = False) -> Any:
    return _lying("fuse", lambda fused: Fused(replace(fused.fusion, conditions=conditions), standby, changes))


def check_of_hazards() -> CheckOutcome:
    """A hazard that is missed, invented or hidden from the gate is put right, and none is lost."""
    smoky, smoke = Conditions(smoke=frozenset(["hall"])), Change("hall", "smoke", True)

    def the_fusion_misses_invents_or_keeps_quiet() -> None:
        for lie, value, cause in (
            (_concluding(Conditions()), 300_000, "still holds 'hall'"),
            (_concluding(smoky, smoke), 0, "no cause"),
            (_concluding(smoky), 300_000, "the changes"),
            (_concluding(smoky, smoke, standby=True), 300_000, "on standby"),
        ):
            drill = _started()
            with lie:
                _expect_fault(drill, drill.at(5, (_SMOKE, value)), cause, *["hall"] * bool(value))
        drill, fire = _started(), Conditions(fire=frozenset(["hall"]))
        with _concluding(fire, Change("hall", "fire", True), standby=True):
            _expect_fault(drill, drill.at(5, (_ALARM, MICRO)), "on standby", "hall")

    def the_fusion_ignores_an_operator() -> None:
        drill = _started()
        with _concluding(Conditions()):
            _expect_fault(drill, drill.act(5, "close", "front"), "closed by an operator", "front")

    def the_world_hides_a_hazard() -> None:
        drill = _started()
        with patch.object(cycle, "world_of", lambda graph, _: world_of(graph, Conditions())):
            _expect_fault(drill, drill.at(5, _THICK), "the world", "hall")

    def what_comes_while_the_fusion_is_down_is_not_lost() -> None:
        drill, door, heat = (
            Drill(),
            Sensor("door", "blocked", ("back",)),
            Sensor("heat", "temperature", ("store",)),
        )
        actions = [Action(0, "isolate", name, "operator", "a test") for name in ("smoke", "nothing")]
        readings = [
            Reading(0, _ALARM, MICRO),
            Reading(0, door, MICRO),
            Reading(1, door, 0),
            Reading(0, heat, 900 * MICRO),
            Reading(0, replace(door, id="d2"), 0),
        ]
        with patch.object(cycle, "fuse", side_effect=RuntimeError):
            outcome = drill.step(
                Observation(1, tuple(readings), (_P1,), tuple(actions), (_SMOKE, replace(door, id="d2")))
            )
            drill.expect(
                "the refusals",
                [r.refusal for r in outcome.actions],
                ["'nothing' is not a known sensor", None],
            )
            drill.act(1, "reopen", "hall", "nothing opens while the fusion is failing")
        drill.at(5, _THICK, (_ALARM, 0), (heat, 0), (replace(door, id="d2"), 0))
        drill.at(100, (heat, 0))
        drill.expect(
            "the hazards", drill.state.conditions.fire | drill.state.conditions.blocked, {"hall", "store"}
        )
        outcome = drill.act(105, "reset", "")
        drill.expect(
            "the changes",
            (outcome.changes, outcome.faults),
            ((Change("hall", "fire", False, outcome.changes[0].evidence),), ()),
        )

    def nothing_is_released_if_the_plain_answer_is_wrong_too() -> None:
        with (
            _proposing(signs={}),
            patch.object(cycle, "guide_plainly", lambda memory, *_: (memory, Proposal())),
        ):
            refused("the signs", lambda: Drill().at(0, _P1), GateError)

    return worked(
        the_fusion_misses_invents_or_keeps_quiet,
        the_fusion_ignores_an_operator,
        the_world_hides_a_hazard,
        what_comes_while_the_fusion_is_down_is_not_lost,
        nothing_is_released_if_the_plain_answer_is_wrong_too,
    )
