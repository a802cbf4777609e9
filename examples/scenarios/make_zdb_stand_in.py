"""Draw the stand-in for the paper's ZDB: five storeys of offices, 96 m long, with four stairs and six exits.

Run it from the project's root: python -m examples.scenarios.make_zdb_stand_in
"""

from examples.office.sketch import STOREY_M, Sketch
from sim.scenario.catalogue import FOLDER

STOREYS, LENGTH = 5, 96
SOUTH, NORTH, BACK = 6, 8.4, 14.6  # The corridor's two walls, and the north front.
CORRIDORS = {"west": (0, 32), "middle": (32, 64), "east": (64, 96)}
STAIRS = {"A": 0, "B": 33, "C": 60, "D": 93}
NORTH_ROOMS = ((3, 13), (13, 23), (23, 33), (36, 44), (44, 52), (52, 60), (63, 73), (73, 83), (83, 93))
EXITS = {
    "West stair exit": ((0, 9.5), 1.1),
    "East stair exit": ((LENGTH, 9.5), 1.1),
    "Main entrance": ((44, 0), 1.8),
    "Rear entrance": ((56, BACK), 1.4),
    "West entrance": ((20, 0), 1.2),
    "East entrance": ((76, 0), 1.2),
}


def draw() -> Sketch:
    sketch = Sketch("ZDB (stand-in)")
    for floor in range(STOREYS):
        sketch.storey(f"Floor {floor}", floor * STOREY_M)
        wells = [(west + 0.1, 10.5, west + 2.9, 14.5) for west in STAIRS.values()]
        sketch.slab((-0.1, -0.1, LENGTH + 0.1, BACK + 0.1), holes=wells if floor else [])
        sketch.enclose((0, 0, LENGTH, BACK))
        for name, (west, east) in CORRIDORS.items():
            sketch.room(f"{name}-{floor}", "Corridor", (west, SOUTH, east, NORTH))
            if west:
                sketch.door((west, 7.2), width=1.6, name="Cross-corridor door")
        for letter, west in STAIRS.items():
            sketch.room(f"stair-{letter}-{floor}", "Stair", (west, NORTH, west + 3, BACK))
            sketch.door((west + 1.5, NORTH), width=1.1)
            if floor < STOREYS - 1:
                sketch.dogleg(west + 0.1, 10.5, f"Stair {letter}")
        rooms = [((west, 0, west + 8, SOUTH), SOUTH) for west in range(0, LENGTH, 8)]
        rooms += [((west, NORTH, east, BACK), NORTH) for west, east in NORTH_ROOMS]
        for number, (shape, wall) in enumerate(rooms, 1):
            entrance = not floor and any(
                shape[0] < x < shape[2] and y in shape[1::2] for (x, y), _ in EXITS.values()
            )
            sketch.room(f"{floor}.{number:02}", "Lobby" if entrance else "Office", shape)
            sketch.door((shape[0] + 4, wall), width=1.6 if entrance else 0.9)
        for name, (at, width) in EXITS.items() if not floor else ():
            sketch.door(at, width, name=name, external=True)
    return sketch


if __name__ == "__main__":
    print(draw().save(FOLDER / "buildings" / "zdb-stand-in.ifczip"))
