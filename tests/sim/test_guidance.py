from dataclasses import replace

import pytest

from sim import Guidance, PreMovement, Scenario, scripted, simulate
from sim.bound import least_harm
from sim.engine import Unrecorded
from tests.sim.staging import TWO_WAYS, building, people, visited

EXIT_LOST = Scenario(TWO_WAYS, people("room"), fire=scripted((0, "near-outdoors", "blocked")))
ROUND_BY_NEAR = ["room", "hall", "near", "hall", "far", "outdoors"]
STRAIGHT = ["room", "hall", "far", "outdoors"]


@pytest.mark.parametrize(
    ("guidance", "way"),
    [
        (Guidance("none"), ROUND_BY_NEAR),
        (Guidance("personal"), STRAIGHT),
        (Guidance("personal", followed=0), ROUND_BY_NEAR),
        (Guidance("signs"), STRAIGHT),
        (Guidance("signs", ("hall",)), STRAIGHT),  # The fixed sign beyond it points back, and is not heeded.
        (Guidance("signs", ("room",)), ROUND_BY_NEAR),
    ],
)
def test_only_advice_that_reaches_the_junction_saves_the_detour(guidance, way):
    assert visited(simulate(replace(EXIT_LOST, guidance=guidance))) == way


def test_the_stated_share_follows_the_signs():
    result = simulate(
        replace(EXIT_LOST, positions=people("room", 200), guidance=Guidance("signs", followed=0.7))
    )
    assert 120 < sum(visited(result, who) == STRAIGHT for who in range(200)) < 160


@pytest.mark.parametrize(("shelter", "out"), [(True, 0), (False, 1)])
def test_with_no_route_people_wait_only_if_told_to(shelter, out):
    class Mistaken(Unrecorded):
        """It sees a fire in the hall that is not there."""

        def step(self, observation):
            outcome = super().step(replace(observation, readings=scripted((0, "hall", "fire")).scripted))
            if observation.time_ms:
                return replace(outcome, decisions=())
            told = [
                replace(d.plan, cut_off=replace(d.plan.cut_off, shelter=shelter)) for d in outcome.decisions
            ]
            decisions = tuple(replace(d, plan=plan) for d, plan in zip(outcome.decisions, told, strict=True))
            return replace(outcome, decisions=decisions)

    scenario = Scenario(TWO_WAYS, people("room"), duration_s=60)
    assert simulate(scenario, Mistaken(scenario)).evacuated == out


def test_nobody_enters_smoke_until_their_own_air_is_as_bad():
    fire = scripted((0, "hall", "smoke"), (100, "room", "smoke"))
    result = simulate(Scenario(TWO_WAYS, people("room"), fire=fire, guidance=Guidance("none")))
    assert (result.evacuated, result.harmed) == (1, 1)
    assert result.trace.enter_s[1] >= 100


def test_the_least_harm_is_what_one_door_cannot_pass_in_time():
    # The first passes at 10 s, and 0.91 a second after that.
    room = building(("room", "outdoors", 11.9, 1))
    result = simulate(Scenario(room, people("room", 60), fire=scripted((40, "room", "smoke"))))
    assert least_harm(result) == pytest.approx(60 - 28, abs=1)
    assert least_harm(result) <= result.harmed


def test_the_least_harm_knows_the_way_that_fixed_signs_do_not():
    fire, late = scripted((20, "near", "smoke"), (22, "hall", "smoke")), PreMovement(9, 9)
    plan = building(
        ("room", "hall", 6), ("hall", "near", 6), ("near", "outdoors", 6), ("room", "outdoors", 40)
    )
    result = simulate(Scenario(plan, people("room"), fire=fire, pre_movement=late, guidance=Guidance("none")))
    assert (result.harmed, least_harm(result)) == (1, 0)
