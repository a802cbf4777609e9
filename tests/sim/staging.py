"""Small buildings and crowds for the simulator's tests."""

from dataclasses import replace

from hypothesis import strategies as st

from safecore import DEFAULT_POLICY, Building, Link, Occupant, Position, Space
from sim import Scenario, scripted

NEAREST = replace(DEFAULT_POLICY, name="nearest", coordination="none")


def building(*links, areas=None):
    """Each link is (from, to, metres) and optionally its width and kind."""

    def link(source, target, length_m, width_m=0.9, kind="door"):
        return Link(f"{source}-{target}", source, target, kind, round(length_m * 1000), round(width_m * 1000))

    names = sorted({end for ends in links for end in ends[:2]} - {"outdoors"})
    spaces = tuple(Space(name, area_cm2=round((areas or {}).get(name, 40) * 10_000)) for name in names)
    return Building("Test", spaces, tuple(link(*each) for each in links))


def people(space, count=1, **traits):
    return tuple(Position(Occupant(f"{space}{n}", **traits), space) for n in range(count))


def visited(result, who=0):
    trace = result.trace
    return [trace.topology.ids[space] for space in trace.space[trace.who == who]]


TWO_WAYS = building(
    ("room", "hall", 6),
    ("hall", "near", 6),
    ("near", "outdoors", 6),
    ("hall", "far", 20),
    ("far", "outdoors", 20),
)


@st.composite
def scenarios(draw, latest_hazard_s=0):
    """Cramped, tangled buildings with parts, one-way doors and stairs."""
    names = [f"s{n}" for n in range(draw(st.integers(2, 8)))]
    spaces = tuple(
        Space(
            name,
            area_cm2=draw(st.sampled_from([7_000, 20_000, 300_000])),
            part_of=draw(st.sampled_from([None, None, None, "whole"])),
        )
        for name in names
    )
    ends = [(name, draw(st.sampled_from(["outdoors", *names[:n]]))) for n, name in enumerate(names)]
    extra = st.tuples(st.sampled_from(names), st.sampled_from([*names, "outdoors"]))
    ends += [pair for pair in draw(st.lists(extra, max_size=6)) if pair[0] != pair[1]]
    links = tuple(
        Link(
            f"l{n}",
            *pair,
            kind=draw(st.sampled_from(["door", "door", "opening", "stair"])),
            length_mm=draw(st.sampled_from([0, 700, 4_000, 15_000])),
            width_mm=draw(st.sampled_from([600, 900, 2_500])),
            one_way=draw(st.sampled_from([False, False, False, True])),
        )
        for n, pair in enumerate(ends)
    )
    groups = st.tuples(
        st.sampled_from(names), st.integers(1, 15), st.booleans(), st.sampled_from([500, 1000])
    )
    positions = tuple(
        Position(Occupant(f"p{g}.{n}", step_free, mobility), space)
        for g, (space, count, step_free, mobility) in enumerate(
            draw(st.lists(groups, min_size=1, max_size=4))
        )
        for n in range(count)
    )
    hazard = st.tuples(
        st.integers(0, latest_hazard_s),
        st.sampled_from([*names, *(link.id for link in links)]),
        st.sampled_from(["fire", "smoke", "blocked"]),
    )
    return Scenario(
        Building("Drawn", spaces, links),
        positions,
        fire=scripted(*draw(st.lists(hazard, max_size=3, unique_by=lambda each: each[1:]))),
        movement=draw(st.sampled_from(["flow", "flow", "paper"])),
        seed=draw(st.integers(0, 9)),
        jitter=draw(st.sampled_from([0, 0.2])),
        duration_s=3_000,
    )
