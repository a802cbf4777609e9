import random
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
import shapely

from buildings.documents.building_file import building_from_document, building_to_document
from buildings.drawing import LOOKS, SHEET, Look, Mark, Scene, draw_floor, lay_out, svg
from buildings.drawing.folder import write_sheets
from safecore import OUTDOORS, Building, Link, Space


def corners(*points):
    return tuple((round(x * 1000), round(y * 1000)) for x, y in points)


def box(left, low, right, top):
    return corners((left, low), (right, low), (right, top), (left, top))


# The hall is drawn over its lift shaft, which stands on the floor below. The wing is an L round a store.
CORE = Building(
    "Core",
    (
        Space("hall", "lobby", 1, footprint_mm=box(0, 0, 12, 10)),
        Space("shaft", "lift", 0, footprint_mm=box(4, 3, 8, 7)),
        Space("wing", floor=1, footprint_mm=corners((12, 0), (22, 0), (22, 10), (20, 10), (20, 2), (12, 2))),
        Space("store", floor=1, name="Paper store", footprint_mm=box(12, 2, 20, 10)),
        Space("cellar", floor=0, footprint_mm=box(12, 0, 22, 2)),
    ),
    (
        Link("west", "hall", OUTDOORS, position_mm=(0, 5000)),
        Link("north", "wing", OUTDOORS, position_mm=(21000, 10000)),
        Link("lift-door", "shaft", "hall", position_mm=(6000, 3000)),
        Link("d1", "wing", "hall", position_mm=(12000, 1000)),
        Link("d2", "store", "hall", position_mm=(12000, 5000)),
        Link("steps", "cellar", "wing", "stair", position_mm=(15000, 1000)),
    ),
)


def nodes(picture, tag):
    return list(ElementTree.fromstring(picture).iter("{http://www.w3.org/2000/svg}" + tag))


def words(picture):
    return [node.text for node in nodes(picture, "text")]


def extent(node):
    size = float(node.get("font-size"))
    at = float(node.get("x")), float(node.get("y")) - 0.36 * size
    return shapely.Polygon(svg.box(at, svg.text_width(node.text, size) - 0.3, size))


def room_on_page(picture, name):
    group = next(g for g in nodes(picture, "g") if (g[0].text or "").startswith(f"{name} "))
    ring = group[1].get("d")[1:].split("Z")[0]
    return shapely.Polygon([tuple(map(float, pair.split(","))) for pair in ring.split()])


@pytest.mark.parametrize(
    "link", [k for k in CORE.links if k.id not in ("lift-door", "steps")], ids=lambda k: k.id
)
def test_routes_pass_their_doors_and_stay_in_their_rooms(link):
    layout = lay_out(CORE)
    line = layout.step_line(link.source, link.id, link.target)
    assert layout.doors[link.id] in line
    assert not shapely.LineString(line).intersects(layout.shapes["shaft"].buffer(-0.01))
    for end in {link.source, link.target} - {OUTDOORS}:
        assert layout.shapes[end].buffer(0.01).covers(shapely.LineString(layout.way_to(end, link.id)))


def test_route_line_breaks_where_the_floor_changes():
    layout = lay_out(CORE)
    (low, first), (high, second) = layout.route_line(["cellar", "wing", OUTDOORS], ["steps", "north"])
    assert (low, high) == (0, 1)
    assert first[-1] == second[0] == layout.doors["steps"]
    assert second[-1] == layout.outside["north"]


def odd_building(chance):
    """Outlines that overlap, cross themselves or are missing; parts on several floors; any link at all."""
    spaces = []
    for n in range(chance.randint(1, 9)):
        x, y = chance.randint(0, 3) * 4, chance.randint(0, 3) * 4
        scribble = corners(
            *((chance.uniform(0, 15), chance.uniform(0, 15)) for _ in range(chance.randint(0, 6)))
        )
        spaces.append(
            Space(
                f"s{n}",
                chance.choice(["room", "corridor", "stair", "lift"]),
                chance.randint(0, 2),
                building=chance.choice(["", "", "Annex"]),
                part_of=chance.choice([None, None, "whole", "s0"]) if n else None,
                excluded=chance.random() < 0.1,
                footprint_mm=chance.choice(
                    [box(x, y, x + 4, y + 4), box(x, y, x + 9, y + 0.2), scribble, ()]
                ),
            )
        )
    ends = [OUTDOORS, *(space.id for space in spaces)]
    links = [
        Link(
            f"k{n}",
            *chance.sample(ends, 2),
            chance.choice(["door", "opening", "stair", "lift"]),
            locked=chance.random() < 0.2,
            position_mm=chance.choice([None, (chance.randint(0, 15000), 4000)]),
        )
        for n in range(chance.randint(0, 10))
    ]
    return Building("Odd", tuple(spaces), tuple(links))


@pytest.mark.parametrize("seed", [*range(40), 268])
def test_any_building_is_drawn_with_each_hazard_named(seed, tmp_path):
    building = odd_building(random.Random(seed))
    layout, spaces = lay_out(building), building.walkable_spaces()
    steps = {(link.source, link.id, link.target): 1 for link in building.links}
    looks = {space.whole: LOOKS["fire"] for space in spaces}
    scene = Scene(looks, routes=steps, people={s.id: 2 for s in spaces}, cut_off={s.id for s in spaces})
    for floor in {space.floor for space in spaces}:
        said = words(draw_floor(layout, floor, scene))
        assert said.count("FIRE") >= len({space.whole for space in spaces if space.floor == floor})
    marks = [(Mark("1", "Look here."), [space.id, space.whole]) for space in spaces]
    assert all("Look here." in path.read_text() for path in write_sheets(building, tmp_path, {}, marks))


def test_conditions_differ_by_more_than_colour():
    signs = [(look.hatch, look.dashed) for look in LOOKS.values()]
    assert len(set(signs)) == len(signs)


def test_exit_from_smoke_is_named_as_lost_and_a_locked_one_as_locked():
    locked = replace(CORE, links=(CORE.links[0], replace(CORE.links[1], locked=True), *CORE.links[2:]))
    assert {"west", "north"} <= set(words(draw_floor(lay_out(CORE), 1)))
    said = words(draw_floor(lay_out(locked), 1, Scene({"hall": LOOKS["smoke"]}, {"hall": "35 s"})))
    assert {"west LOST", "north LOCKED", "Exit lost", "Locked", "SMOKE 35 s", "Smoke"} <= set(said)
    assert "Exit" not in said


def test_marks_and_names_sit_in_their_own_rooms_and_cover_nothing():
    marks = [
        Mark(str(n), f"Finding {n}.", space) for n, space in enumerate(["wing", "wing", "store", "hall"], 1)
    ]
    scene = Scene({"store": Look("Tight", "#ffeecc")}, {"store": "+12 s"}, people={"wing": 17}, marks=marks)
    picture = draw_floor(lay_out(CORE), 1, scene, paper=SHEET)
    first = {node.text: extent(node) for node in reversed(nodes(picture, "text"))}
    own = {
        "wing": ["1", "2", "17", "wing"],
        "store": ["3", "store", "Paper store", "+12 s"],
        "hall": ["4", "hall"],
    }
    for room, texts in own.items():
        assert all(room_on_page(picture, room).covers(first[text]) for text in texts), room
    placed = [first[text] for texts in own.values() for text in texts]
    assert not any(one.intersects(other) for one, other in combinations(placed, 2))
    assert not any(text.intersects(room_on_page(picture, "shaft")) for text in placed)
    assert {"Finding 1.", "Finding 4.", "Tight"} <= first.keys()


@pytest.mark.parametrize(
    ("evidence", "nominal"),
    [
        ("a space on each side of the door's opening; nominal width", True),
        ("space boundaries only; width less lining; the floors differ by 0.50 m", True),
        ("marked as an exit by the overrides", True),
        ("space boundaries only; nominal width; width corrected by the overrides", False),
        ("space boundaries only; clear width as stated", False),
    ],
)
def test_width_from_the_first_release_is_known_to_be_nominal_and_its_file_is_unchanged(evidence, nominal):
    document = building_to_document(CORE)
    document["links"][0] |= {"evidence": evidence, "global_id": "0DbiTGijPK$wMnmQPpVAWi"}
    building = building_from_document(document)
    assert building.links[0].nominal is nominal
    assert building_to_document(building) == document
    document["links"][0]["nominal"] = not nominal
    assert building_to_document(building_from_document(document)) == document
