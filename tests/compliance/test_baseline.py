"""Changes against a baseline: whatever is worse fails, and a renaming or a re-saving passes."""

import json
import random
import shutil
from dataclasses import dataclass, replace

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buildings import load_building, save_building
from compliance.gate.baseline import save_baseline
from compliance.gate.building import Request, gate_building
from compliance.gate.matching import Shape, new_names
from safecore import OUTDOORS, Building, Link, Space
from sim import load_scenario, simulate
from tests.compliance.staging import building, random_building
from tests.conftest import ROOT

ANNEX = load_building(ROOT / "examples" / "ci" / "building.yaml")
RELEASED = ROOT.parent / "shared" / "released" / "0.1.0"
QUICK = settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))


@dataclass(frozen=True)
class Project:
    building: Building = ANNEX
    sensors: tuple = tuple((f"SD-{space.id}", space.id, "smoke") for space in ANNEX.spaces)
    people: tuple = (("101", 25), ("102", 25), ("001", 10))
    smoke: tuple = ("west-stair-0",)
    policy: str | None = None
    scenario: str = "fire"
    suffix: str = "yaml"

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        model = folder / f"building.{self.suffix}"
        model.unlink(missing_ok=True)
        save_building(self.building, model)
        rows = [("sensor", "space", "quantity"), *self.sensors]
        (folder / "sensors.csv").write_text("".join(",".join(row) + "\n" for row in rows))
        scenario = {
            "building": model.name,
            "occupants": [{"count": count, "spaces": [space]} for space, count in self.people],
            "hazards": [{"space": space, "kind": "smoke"} for space in self.smoke],
        }
        path = folder / f"{self.scenario}.{self.suffix}"
        path.write_text(json.dumps(scenario) if self.suffix == "json" else yaml.safe_dump(scenario))
        return Request(model, self.policy, folder / "sensors.csv", scenarios=[str(path)])

    def failures(self, folder, baseline):
        result, _ = gate_building(replace(self.write(folder), baseline=baseline))
        return {c.name: c.details for c in result.checks if c.group == "baseline" and c.status != "pass"}

    def outcome(self, folder):
        result = simulate(load_scenario(self.write(folder).scenarios[0], policy=self.policy))
        return result.occupants - result.evacuated, result.exposed, round(result.max_time_s or 0, 1)

    def with_links(self, change):
        links = tuple(filter(None, map(change, self.building.links)))
        return replace(self, building=replace(self.building, links=links))

    def with_spaces(self, change):
        return replace(self, building=replace(self.building, spaces=tuple(map(change, self.building.spaces))))

    def renamed(self, names):
        def new(name):
            return names.get(name, name)

        return replace(
            self,
            building=renamed(self.building, names),
            sensors=tuple((f"new {name}", new(space), kind) for name, space, kind in self.sensors),
            people=tuple((new(space), count) for space, count in self.people),
            smoke=tuple(map(new, self.smoke)),
        )


def renamed(plan, names):
    def new(name):
        return names.get(name, name)

    spaces = [replace(s, id=new(s.id), part_of=new(s.part_of), name="") for s in plan.spaces]
    links = [replace(k, id=new(k.id), source=new(k.source), target=new(k.target)) for k in plan.links]
    return replace(plan, name="Renamed", spaces=tuple(spaces[::-1]), links=tuple(links[::-1]))


def ids(plan):
    return sorted(
        {*(s.id for s in plan.spaces), *(s.whole for s in plan.spaces), *(k.id for k in plan.links)}
    )


def shuffled_names(plan, rng):
    return dict(zip(ids(plan), rng.sample(ids(plan), len(ids(plan))), strict=True))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def accepted(folder):
    save_baseline(gate_building(Project().write(folder))[1], folder / "baseline.json")
    return folder / "baseline.json"


def one_link(name, **changes):
    return lambda project: project.with_links(lambda k: replace(k, **changes) if k.id == name else k)


def one_space(name, **changes):
    return lambda project: project.with_spaces(lambda s: replace(s, **changes) if s.id == name else s)


def without_west_stair(project):
    plan = project.building
    spaces = tuple(space for space in plan.spaces if "west-stair" not in space.id)
    links = tuple(link for link in plan.links if "west-stair" not in link.source + link.target)
    sensors = tuple(sensor for sensor in project.sensors if "west-stair" not in sensor[1])
    return replace(project, building=replace(plan, spaces=spaces, links=links), sensors=sensors, smoke=())


def renamed_and_narrowed(project):
    names = {name: name.replace("east", "north") for name in ids(project.building)}
    return one_link("north-flight", width_mm=500)(project.renamed(names))


CHANGES = {
    "stair deleted": (without_west_stair, "Links", "west-flight"),
    "stair renamed and narrowed": (renamed_and_narrowed, "Links", "narrowed from 1.2 m to 0.5 m"),
    "stair door made an opening": (one_link("east-door-1", kind="opening"), "Protection", "no longer a door"),
    "door said not to close": (one_link("east-door-1", self_closing=False), "Protection", "self-closing"),
    "second way made longer": (
        one_link("hall-1-middle", length_mm=40_000),
        "Distance to outdoors",
        "40 m long",
    ),
    "clear width made nominal": (one_link("front", nominal=True), "Links", "nominal"),
    "office made a hall": (
        lambda p: p.with_spaces(lambda s: replace(s, use="assembly") if s.id == "102" else s),
        "Load on the exits",
        "from office to assembly",
    ),
    "more people stated": (
        lambda p: p.with_spaces(lambda s: replace(s, load=400) if s.id == "102" else s),
        "Load on the exits",
        "to 400",
    ),
    "load stated on a whole": (
        lambda p: replace(
            p, building=replace(p.building, spaces=(*p.building.spaces, Space("hall-1", load=300)))
        ),
        "Load on the exits",
        "hall-1 is a new space, or newly described",
    ),
    "one space moved upstairs": (
        one_space("002", floor=1),
        "Load on the exits",
        "002 (Post room) is on another",
    ),
    "low ceiling stated": (one_space("102", height_mm=2_000), "Protection", "no longer 3 m high"),
    "level stated": (one_space("102", elevation_mm=30_000), "Distance to outdoors", "`elevation_m`"),
    "door not accessible": (one_link("front", accessible=False), "Protection", "`accessible`"),
    "stair not for escape": (one_space("east-stair-1", fire_exit=False), "Protection", "`fire_exit`"),
    "two rooms made one": (one_space("002", part_of="001"), "Protection", "in one space"),
    "room made long and thin": (
        one_space("102", footprint_mm=((0, 0), (36_000, 0), (36_000, 2_000), (0, 2_000))),
        "Distance to outdoors",
        "has a corner 18.028 m from its middle, was 6 m",
    ),
    "smoke swapped for CO2": (
        lambda p: replace(p, sensors=tuple((name, space, "co2") for name, space, _ in p.sensors)),
        "Sensors",
        "has lost its smoke sensor",
    ),
    "one zone": (
        lambda p: replace(p, sensors=tuple(("all", space, kind) for _, space, kind in p.sensors)),
        "Sensors",
        "cannot tell 12 spaces apart",
    ),
    "one person and no fire": (
        lambda p: replace(p, people=(("101", 1),), smoke=()),
        "Scenario fire",
        "Was hazards",
    ),
    "fire moved": (lambda p: replace(p, smoke=("103",)), "Scenario fire", "Now hazards: space 103"),
    "the paper's policy": (lambda p: replace(p, policy="paper"), "Policy", "coordination is virtual-load"),
}


@pytest.mark.parametrize(("change", "check", "words"), CHANGES.values(), ids=CHANGES)
def test_change_that_is_not_shown_to_be_harmless_fails(folder, accepted, change, check, words):
    assert words in " ".join(change(Project()).failures(folder, accepted)[check])


def test_wider_door_and_another_detector_pass(folder, accepted):
    project = one_link("east-exit", width_mm=1_800, self_closing=True)(Project())
    project = replace(project, sensors=(*project.sensors, ("HD", "103", "temperature")))
    assert project.renamed({"101": "accounts", "east-stair-1": "e1"}).failures(folder, accepted) == {}


def test_floors_numbered_from_one_pass(folder, accepted):
    assert Project().with_spaces(lambda s: replace(s, floor=s.floor + 1)).failures(folder, accepted) == {}


def failed_checks(folder, *states):
    """Of the second state against the first. Each is a building and the rows of its sensor map."""
    request = Request(folder / "b.json", sensor_map=folder / "map.csv")
    for plan, rows in states:
        (folder / "b.json").unlink(missing_ok=True)
        save_building(plan, folder / "b.json")
        (folder / "map.csv").write_text(f"sensor,space,quantity,unit,values\n{rows}\n")
        result, state = gate_building(request)
        save_baseline(state, folder / "baseline.json")
        request = replace(request, baseline=folder / "baseline.json")
    return [check.name for check in result.checks if result.fails(check)]


@pytest.mark.parametrize(
    ("was", "now", "failed"),
    [
        ("T,a,temperature,C,", "T,a,temperature,F,", ["Sensors"]),
        ("T,a,temperature,,", "T1,a,temperature,°C,", []),
        ("S,a,smoke_alarm,,", "S,a,smoke_alarm,,inverted", ["Sensors"]),
        ("S,a,smoke_alarm,,1=normal; 2=alarm", "S,a,smoke_alarm,,1=normal; 2=ignore", ["Sensors"]),
        ("S,a,smoke_alarm,,1=normal; 2=alarm", "S,a,smoke_alarm,,2=Alarm;1=Normal", []),
    ],
)
def test_sensor_that_is_read_otherwise_fails(tmp_path, was, now, failed):
    assert failed_checks(tmp_path, (building("a-outdoors"), was), (building("a-outdoors"), now)) == failed


@pytest.mark.parametrize(
    ("upper_mm", "ground_mm", "door_mm", "fails"),
    [
        (103_000, 100_000, 20_000, False),
        (30_000, 0, 20_000, True),
        (None, 0, 20_000, True),
        (3_000, 0, 2_000, True),
    ],
)
def test_storey_raised_or_exits_moved_together_fails(tmp_path, upper_mm, ground_mm, door_mm, fails):
    def state(upper_mm, ground_mm, door_mm):
        spaces = {"a": {"elevation_mm": ground_mm}, "up": {"floor": 1, "elevation_mm": upper_mm}}
        plan = building("a-outdoors a-outdoors up-a:stair", **spaces)
        at = ((0, 0), (door_mm, 0), (50_000, 0))
        links = (replace(link, position_mm=point) for link, point in zip(plan.links, at, strict=True))
        return replace(plan, links=tuple(links)), "S,a,smoke,,"

    failed = failed_checks(tmp_path, state(3_000, 0, 20_000), state(upper_mm, ground_mm, door_mm))
    assert failed == ["Distance to outdoors"] * fails


@settings(QUICK, max_examples=15)
@given(
    st.randoms(use_true_random=False), st.sampled_from(["yaml", "json"]), st.sampled_from(["fire", "drill"])
)
def test_pure_renaming_or_resaving_passes(folder, accepted, rng, suffix, scenario):
    project = Project(suffix=suffix, scenario=scenario).renamed(shuffled_names(ANNEX, rng))
    project = project.with_links(lambda link: replace(link, source=link.target, target=link.source))
    assert replace(project, people=project.people[::-1]).failures(folder, accepted) == {}


link_edits = st.builds(
    lambda name, changes: one_link(name, **changes),
    st.sampled_from([link.id for link in ANNEX.links]),
    st.one_of(
        st.fixed_dictionaries({"width_mm": st.integers(400, 3_000)}),
        st.fixed_dictionaries({"length_mm": st.integers(1_000, 30_000)}),
        st.fixed_dictionaries({"kind": st.sampled_from(["door", "opening", "stair", "ramp"])}),
        st.sampled_from([{"locked": True}, {"one_way": True}]),
    ),
)
SPACES = [space.id for space in ANNEX.spaces]


def with_new_link(source, target, width_mm):
    link = Link(f"new {source} {target} {width_mm}", source, target, length_mm=1_000, width_mm=width_mm)
    return lambda p: replace(p, building=replace(p.building, links=(*{*p.building.links, link},)))


edits = st.one_of(
    link_edits,
    st.builds(with_new_link, st.sampled_from(SPACES), st.just(OUTDOORS), st.integers(400, 900)),
    st.sampled_from(SPACES).map(
        lambda gone: lambda p: replace(p, sensors=tuple(s for s in p.sensors if s[1] != gone))
    ),
    st.sampled_from(SPACES).map(lambda space: lambda p: replace(p, smoke=(*p.smoke, space))),
    st.integers(1, 60).map(lambda count: lambda p: replace(p, people=(*p.people, ("103", count)))),
    st.just(lambda p: replace(p, policy="paper")),
)


@settings(QUICK, max_examples=60)
@given(st.lists(edits, min_size=1, max_size=3), st.booleans())
def test_any_change_that_worsens_clearance_harm_or_cover_fails(folder, accepted, changes, rename):
    project = Project()
    for change in changes:
        project = change(project)
    was, now = Project().outcome(folder), project.outcome(folder)
    slower = now[2] > was[2] and now[0] >= was[0]
    if now[0] > was[0] or now[1] > was[1] or slower or len(project.sensors) < len(Project().sensors):
        # In the same order, so that ties fall as they did.
        names = {name: f"n {name}" for name in ids(project.building)} if rename else {}
        assert project.renamed(names).failures(folder, accepted)


def ring(size):
    links = [Link(f"d{n}", f"r{n}", f"r{(n + 1) % size}") for n in range(size)]
    links += [Link(f"e{n}", f"r{n}", OUTDOORS) for n in range(0, size, 3)]
    return Building("Ring", tuple(Space(f"r{n}") for n in range(size)), tuple(links))


def test_renamed_buildings_are_matched_exactly_however_alike_their_rooms():
    from benchmarks.shapes import grid, tower

    def essence(plan):
        ends = {
            (k.id, (k.source, k.target) if k.one_way else frozenset((k.source, k.target))) for k in plan.links
        }
        return set(plan.spaces), ends, {replace(k, source="a", target="b") for k in plan.links}

    plans = [*map(random_building, range(150)), ring(12), ring(30), grid(6), tower(4, bays=4)]
    for seed, plan in enumerate(plans):
        new = renamed(plan, shuffled_names(plan, random.Random(seed)))
        assert essence(renamed(plan, new_names(Shape(plan, ()), Shape(new, ())))) == essence(new), seed


def test_opening_between_two_rooms_is_a_way_for_smoke(tmp_path):
    save_building(building("a-outdoors b-outdoors"), tmp_path / "old.json")
    save_building(building("a-outdoors b-outdoors a-b:opening"), tmp_path / "new.json")
    save_baseline(gate_building(Request(tmp_path / "old.json"))[1], tmp_path / "baseline.json")
    result, _ = gate_building(Request(tmp_path / "new.json", baseline=tmp_path / "baseline.json"))
    assert [check.name for check in result.checks if result.fails(check)] == ["Protection"]


@pytest.mark.skipif(not RELEASED.exists(), reason="needs the files that release 0.1.0 stored")
@pytest.mark.parametrize(
    ("file", "old", "new", "failed"),
    [
        ("fire.yaml", "", "", set()),
        ("fire.yaml", "count: 30", "count: 1, spaces: [lobby]", {"Scenario fire"}),
        ("fire.yaml", "kind: smoke, time_s: 0", "kind: smoke, time_s: 9000", {"Scenario fire"}),
        ("fire.yaml", "count: 30", "count: 24", {"Scenario fire"}),
        ("fire.yaml", "occupants:", "policy: paper\noccupants:", {"Scenario fire"}),
        ("sensors.csv", "SD-101,", "SD-hall-1,", {"Sensors"}),
        ("sensors.csv", "smoke,%/m", "co2,ppm", {"Sensors"}),
        ("sensors.csv", "SD-101,", "SD-001,", {"Sensors"}),
        (
            "building.yaml",
            "length_m: 9, width_m: 1.2",
            "length_m: 9, width_m: 0.5",
            {"Links", "Scenario fire"},
        ),
    ],
)
def test_baseline_of_release_0_1_0_still_works(tmp_path, file, old, new, failed):
    for name in ("building.yaml", "fire.yaml", "sensors.csv"):
        shutil.copyfile(RELEASED / name, tmp_path / name)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    request = Request(tmp_path / "building.yaml", None, tmp_path / "sensors.csv")
    request = replace(request, scenarios=[str(tmp_path / "fire.yaml")], baseline=RELEASED / "baseline.json")
    result, _ = gate_building(request)
    assert {check.name for check in result.checks if result.fails(check)} == failed
