"""The complaints that users make of other simulators, each as a property."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safecore import DEFAULT_POLICY, PAPER_POLICY, exclude_hazards, plan_routes
from sim import DesignFire, Fire, Guidance, Ignition, PreMovement, Sensing, simulate
from sim.bound import least_harm, lower_bound
from sim.fire.air import CLEAN, HEAT, O2_LACK, SMOKE
from sim.recording import simulate_digested
from tests.sim.staging import NEAREST, scenarios, visited

pytestmark = pytest.mark.slow


@st.composite
def troubled(draw):
    """Hazards that appear on the way, sensors that miss them, and people who do not listen."""
    return replace(
        draw(scenarios(latest_hazard_s=25)),
        policy=draw(st.sampled_from([DEFAULT_POLICY, PAPER_POLICY, NEAREST])),
        guidance=draw(
            st.sampled_from([Guidance(), Guidance(), Guidance("none"), Guidance("signs", followed=0.7)])
        ),
        advice=draw(st.sampled_from(["all", "all", "first"])),
        sensing=draw(st.sampled_from([Sensing(), Sensing(delay_s=12), Sensing(failure_share=1)])),
        pre_movement=draw(st.sampled_from([PreMovement(), PreMovement(0, 20, "uniform")])),
    )


@settings(max_examples=150)
@given(scenarios())
def test_with_fixed_hazards_everyone_with_a_safe_route_gets_out_untouched(scenario):
    result = simulate(scenario)
    spans = result.trace.spans
    hazards = {kind: [s.place for s in spans if s.kind == kind] for kind in ("fire", "smoke", "blocked")}
    plans = plan_routes(exclude_hazards(scenario.building, **hazards), scenario.positions)
    routed = {plan.occupant.id for plan in plans if plan.route}
    assert result.stranded == 0
    for who, journey in enumerate(result.journeys):
        if journey.occupant in routed:
            assert journey.exit
            assert "walked in" not in (journey.fire, journey.smoke)
            assert max(Counter(visited(result, who)).values()) <= 2
            exits = [advised.exit for advised in journey.advised]
            assert len(exits) == len(set(exits))


@settings(max_examples=150)
@given(troubled())
def test_nobody_is_lost_jammed_for_good_or_walks_from_safety_into_a_hazard(scenario):
    result = simulate(scenario)
    trace = result.trace
    if scenario.policy.steady:  # The paper's policy can send a crowd to and fro for ever.
        assert trace.end_s < scenario.duration_s
    assert result.evacuated + result.blocked + result.stranded == len(scenario.positions)
    assert sum(result.exits.values()) == result.evacuated
    assert sum(margin.remaining for margin in result.margins) == result.blocked + result.stranded
    assert result.walked_into_fire == result.unsafe_routes == 0
    touched = [contact for kind in ("fire", "smoke") for contact in trace.contacts(kind)]
    for who, from_s, _, how in touched:
        if how == "walked in":
            assert any(other == who and kind == "overtaken" and t <= from_s for other, t, _, kind in touched)


@settings(max_examples=60)
@given(troubled())
def test_no_run_beats_either_bound(scenario):
    result = simulate(replace(scenario, movement="flow"))
    assert least_harm(result) <= result.harmed
    if result.evacuated:
        assert lower_bound(result) <= result.max_time_s + 0.001
    else:
        assert lower_bound(result) is None


@settings(max_examples=25)
@given(troubled())
def test_one_seed_gives_one_result(scenario):
    noisy = replace(scenario, sensing=Sensing(density_noise=0.2, failure_share=0.5))
    assert simulate_digested(noisy) == simulate_digested(noisy)


@settings(max_examples=40)
@given(scenarios(), st.data())
def test_a_design_fire_stays_physical_in_any_building(scenario, data):
    """Closets, wide openings, tall halls and stairs that skip floors."""
    levels = st.tuples(st.integers(-1, 2), st.sampled_from([None, 900, 2_400, 12_000]))
    spaces = tuple(
        replace(space, floor=floor, height_mm=height_mm)
        for space in scenario.building.spaces
        for floor, height_mm in [data.draw(levels)]
    )
    building = replace(scenario.building, spaces=spaces)
    doors_open = data.draw(st.sampled_from([0, 0.03, 1]))
    air = Fire(model=DesignFire(building, (Ignition("s0", "ultra-fast"),), 120, doors_open)).air()
    for layer in (air.upper, air.lower):
        assert (layer >= CLEAN - 0.01).all()
        assert (layer[..., HEAT] <= 1_001).all()
        assert (layer[..., O2_LACK] <= 20.9).all()
    assert ((air.layer_m >= 0) & (air.layer_m <= air.layer_m[0] + 0.01)).all()
    assert air.upper[..., SMOKE].max() > 0.3
