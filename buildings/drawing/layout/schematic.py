"""A layout for a building with no geometry: a box for each space, near those that it is linked to.

Each floor is spread so that distances on the page follow the number of links between spaces. It is then
turned so that its stairs lie over those of the floor below, and snapped to the cells of a brick pattern.
"""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import count
from typing import Final

import numpy as np
import shapely
from numpy.typing import NDArray

from buildings.drawing.layout.placed import Outline, PlanLayout, bounds, middle
from buildings.drawing.svg import box
from buildings.geometry.figures import XY
from safecore import OUTDOORS, Building, Link, compile_site

Points = NDArray[np.float64]

_CELL_M: Final = (9.0, 7.0)
_BOX_M: Final = (6.6, 3.8)
_LINK_CELLS: Final = 1.15
_CLASH_CELLS: Final = 3  # How far a box may be moved to avoid one link passing behind a box.
_PIVOTS: Final = 40
_MOST_REFINED: Final = 500  # Refining costs the square of a floor's spaces.
_ROUNDS: Final = 120


def schematic_layout(building: Building) -> PlanLayout:
    site, spaces = compile_site(building), building.walkable_spaces()
    floors = {space.id: space.floor for space in spaces}
    links = defaultdict(list)
    for link in sorted(building.links, key=lambda link: link.id):
        links[site.zone_of(link.id)].append(link)
    spots = _side_by_side([_zone(graph.ids[1:], links[graph.zone], floors) for graph in site.graphs])
    outside = {link.id: spots.pop(link.id) for link in building.links if link.is_exit}
    doors = {
        link.id: middle([outside[link.id] if end == OUTDOORS else spots[end] for end in _ends(link)])
        for link in building.links
    }
    rings = {space.id: box(spots[space.id], *_BOX_M) for space in spaces}
    shapes = dict(zip(rings, shapely.polygons(list(rings.values())), strict=True))
    outlines = tuple(Outline(s.id, s.whole, s.floor, rings[s.id], spots[s.id], shapes[s.id]) for s in spaces)
    for space in spaces:
        spots.setdefault(space.whole, spots[space.id])
        floors.setdefault(space.whole, space.floor)
    return PlanLayout(building, True, outlines, floors, spots, shapes, doors, outside)


def _ends(link: Link) -> tuple[str, str]:
    return link.source, link.target


def _zone(spaces: tuple[str, ...], links: list[Link], floors: dict[str, int]) -> dict[str, XY]:
    """A spot for each space of a zone, and for each of its exits."""
    around: dict[str, list[str]] = {space: [] for space in spaces}
    level = {space: floors[space] for space in spaces}
    for link in links:
        one, other = (link.id if end == OUTDOORS else end for end in _ends(link))
        if link.is_exit:
            around[link.id], level[link.id] = [], level[other if one == link.id else one]
        around[one].append(other)
        around[other].append(one)
    by_floor = defaultdict(list)
    for name in around:
        by_floor[level[name]].append(name)
    cells: dict[str, XY] = {}
    for _, names in sorted(by_floor.items()):
        number = {name: n for n, name in enumerate(names)}
        neighbours = tuple(tuple(number[o] for o in around[name] if o in number) for name in names)
        below = [(number[name], cells[o]) for name in names for o in around[name] if o in cells]
        cells.update(zip(names, _snapped(_turned(_spread(neighbours), below), neighbours), strict=True))
    return {name: (x * _CELL_M[0], y * _CELL_M[1]) for name, (x, y) in cells.items()}


@lru_cache(maxsize=64)  # Floors often repeat.
def _spread(neighbours: tuple[tuple[int, ...], ...]) -> Points:
    """Pivot scaling for the rough shape, then stress majorisation. The long side runs along x."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components, dijkstra

    size = len(neighbours)
    if size < 3:
        return np.array([(n, 0.0) for n in range(size)])

    def graph(pairs: list[tuple[int, int]]) -> object:
        # The links of a busy corridor are longer, to make room for all that opens off it.
        lengths = [max(1, math.sqrt(max(len(neighbours[a]), len(neighbours[b])) / 5)) for a, b in pairs]
        return coo_array((lengths, np.array(pairs, np.int32).reshape(-1, 2).T), (size, size)).tocsr()

    pairs = sorted({(one, other) for one in range(size) for other in neighbours[one] if one < other})
    islands = np.unique(connected_components(graph(pairs), directed=False)[1], return_index=True)[1].tolist()
    joined = graph(pairs + [(islands[(n - 1) // 2], islands[n]) for n in range(1, len(islands))])
    pivots = np.arange(size) if size <= _MOST_REFINED else np.linspace(0, size - 1, _PIVOTS).astype(int)
    apart = dijkstra(joined, directed=False, indices=pivots).T * _LINK_CELLS

    squares = apart**2 - (apart**2).mean(axis=0)
    points = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), full_matrices=False)[0][:, :2]
    points *= max(apart.max(), 1.2 * math.sqrt(size)) / np.ptp(points, axis=0).max()
    turn = np.arange(size) * 2.4  # Rooms off one corridor start at one point; this parts them.
    points += 0.3 * np.column_stack([np.cos(turn), np.sin(turn)])
    if size <= _MOST_REFINED:
        weights = 1 / (apart + np.eye(size)) ** 2 - np.eye(size)
        solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
        for _ in range(_ROUNDS):
            flat = points[:, 0] + 1j * points[:, 1]
            pull = weights * apart / np.maximum(abs(flat[:, None] - flat), 1e-9)
            points = solve @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    points -= points.mean(axis=0)
    spread: Points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return spread


def _turned(points: Points, below: list[tuple[int, XY]]) -> Points:
    """Mirror and move a floor to bring its stairs nearest to their other ends."""
    if not below:
        return points
    here, there = [n for n, _ in below], np.array([spot for _, spot in below])
    own, wanted = points[here] - points[here].mean(axis=0), there - there.mean(axis=0)
    left, strength, right = np.linalg.svd(own.T @ wanted)
    turn = left @ right if strength[1] > 1 else np.diag(np.where((own * wanted).sum(axis=0) < 0, -1, 1))
    turned: Points = (points - points[here].mean(axis=0)) @ turn + there.mean(axis=0)
    return turned


def _snapped(points: Points, neighbours: tuple[tuple[int, ...], ...]) -> list[XY]:
    """A free cell near each point, the best linked first. Odd rows are shifted by half a cell.

    A link that passed behind a box would seem to lead into it, so cells that cause that are shunned.
    """
    wanted = points.round(3).tolist()
    cells: dict[int, XY] = {}
    taken: set[XY] = set()
    crossed: set[XY] = set()
    for n in sorted(range(len(wanted)), key=lambda n: -len(neighbours[n])):
        linked = [cells[other] for other in neighbours[n] if other in cells]
        free = next(filter(None, (_around(wanted[n], reach) - taken for reach in count(2))))
        best = (math.inf, (0.0, 0.0))
        for away, cell in sorted((math.dist(cell, wanted[n]), cell) for cell in free):
            if away >= best[0]:
                break
            clashes = (cell in crossed) + len(taken.intersection(_passed(cell, linked)))
            best = min(best, (away + _CLASH_CELLS * clashes, cell))
        cells[n] = best[1]
        taken.add(cells[n])
        crossed.update(_passed(cells[n], linked))
    return [cells[n] for n in range(len(wanted))]


def _around(point: XY, reach: int) -> set[XY]:
    columns, rows = (range(round(value) - reach, round(value) + reach + 1) for value in point)
    return {(column + row % 2 / 2, float(row)) for row in rows for column in columns}


def _passed(cell: XY, others: list[XY]) -> list[XY]:
    """The cells whose boxes lie on the lines from one cell to the others."""
    x, y = cell
    return [(x + dx, y + dy) for other in others for dx, dy in _on_the_line(other[0] - x, other[1] - y)]


@lru_cache(maxsize=4096)
def _on_the_line(across: float, up: float) -> set[XY]:
    found = set()
    steps = math.ceil(10 * math.hypot(across, up))
    for x, y in ((across * step / steps, up * step / steps) for step in range(steps)):
        row = round(y)
        column = round(x - row % 2 / 2) + row % 2 / 2
        if abs(x - column) * _CELL_M[0] < _BOX_M[0] / 2 and abs(y - row) * _CELL_M[1] < _BOX_M[1] / 2:
            found.add((column, float(row)))
    return found - {(0, 0), (across, up)}


def _side_by_side(zones: list[dict[str, XY]]) -> dict[str, XY]:
    """Set the zones in rows, in a rough square."""
    extents = [bounds(list(zone.values())) for zone in zones]
    sizes = [(right - left + _CELL_M[0], top - low + _CELL_M[1]) for left, low, right, top in extents]
    row_width = 1.5 * math.sqrt(sum(width * depth for width, depth in sizes))
    spots: dict[str, XY] = {}
    across = down = row_depth = 0.0
    for zone, (left, _, _, top), (width, depth) in zip(zones, extents, sizes, strict=True):
        if across > row_width:
            across, down, row_depth = 0.0, down + row_depth, 0.0
        spots.update((name, (x - left + across, y - top - down)) for name, (x, y) in zone.items())
        across, row_depth = across + width, max(row_depth, depth)
    return spots
