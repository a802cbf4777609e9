"""Small buildings that the tests alter, and ways to read a result."""

import networkx

from examples.office.sketch import STOREY_M, Sketch


def bungalow(**options):
    """A hall with the front door to the west, and a room to the east that has no door yet."""
    sketch = Sketch(**options)
    sketch.storey("Ground floor", 0)
    sketch.slab((0, 0, 12, 8))
    sketch.room("hall", "Hall", (0, 0, 6, 8))
    sketch.room("room", "Study", (6, 0, 12, 8))
    sketch.door((0, 2), 1.0, name="Front door")
    return sketch


def upstairs(sketch, stair=True):
    """Add a landing over the hall, a bedroom over the room, and a door between them."""
    if stair:
        sketch.dogleg(0.1, 3.9)
    sketch.storey("First floor", STOREY_M)
    sketch.slab((0, 0, 12, 8), holes=[(0.1, 3.9, 2.9, 7.9)])
    sketch.room("landing", "Landing", (0, 0, 6, 8))
    sketch.room("bed", "Bedroom", (6, 0, 12, 8))
    sketch.door((6, 2))
    return sketch


def house(**options):
    sketch = bungalow(**options)
    sketch.door((6, 2))
    return upstairs(sketch)


def open_plan(walls=True, level=0.0):
    """Two spaces that meet along x = 6."""
    sketch = Sketch()
    sketch.storey("Ground floor", 0)
    if level:
        sketch.room("below", "Hall", (0, 0, 12, 4))
        sketch.storey("First floor", level)
    if walls:
        sketch.enclose((0, 0, 12, 4))
    sketch.space("a", "Living", (0.1, 0.1, 6, 3.9))
    sketch.space("b", "Kitchen", (6, 0.1, 11.9, 3.9))
    return sketch


def named(sketch, name):
    (element,) = (element for element in sketch.file.by_type("IfcProduct") if element.Name == name)
    return element


def spoil(element):
    """Leave the element with a shape that no kernel can mesh."""
    shape = element.Representation.Representations[0]
    point = element.file.createIfcCartesianPoint([0.0, 0.0])
    profile = element.file.createIfcArbitraryClosedProfileDef(
        "AREA", None, element.file.createIfcPolyline([point] * 3)
    )
    shape.Items = [
        element.file.createIfcExtrudedAreaSolid(profile, None, shape.Items[0].ExtrudedDirection, 0.0)
    ]


def bind(sketch, element, *names):
    for name in names:
        sketch.relate(
            "IfcRelSpaceBoundary", RelatingSpace=named(sketch, name), RelatedBuildingElement=element
        )


def joins(result):
    """Each link between different whole spaces, as 'kind one other'."""
    whole = {space.id: space.whole for space in result.building.spaces} | {"outdoors": "outdoors"}
    ends = [(link.kind, sorted((whole[link.source], whole[link.target]))) for link in result.building.links]
    return sorted(f"{kind} {first} {second}" for kind, (first, second) in ends if first != second)


def exits(result):
    return [join for join in joins(result) if "outdoors" in join]


def codes(result):
    return sorted(finding.code for finding in result.findings)


def link(result, name):
    return next(link for link in result.building.links if link.id == name)


def space(result, name):
    return next(space for space in result.building.spaces if name in (space.id, space.whole))


def walk_m(result, start, end):
    graph = networkx.MultiGraph()
    graph.add_weighted_edges_from((k.source, k.target, k.length_mm) for k in result.building.links)
    return networkx.dijkstra_path_length(graph, start, end) / 1000


def typed(sketch, element, kind, **attributes):
    made = sketch.relate(kind, **attributes)
    sketch.relate("IfcRelDefinesByType", RelatedObjects=[element], RelatingType=made)
    return made
