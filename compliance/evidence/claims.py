"""The safety argument. Its words are fixed; whether each claim is supported follows from the results."""

from dataclasses import dataclass
from typing import Final

import specs


@dataclass(frozen=True, slots=True)
class Claim:
    id: str
    text: str
    argument: str
    requirements: tuple[str, ...]


TOP: Final = (
    "Given a true building model and true readings, no advice in force enters a place that a working sensor "
    "has shown as fire or smoke, except to leave the hazard that someone is in, and a route is given "
    "whenever a safe one exists."
)
STRATEGY: Final = (
    "The fusion of readings, the forecast and the search are not trusted. In every cycle small checkers, "
    "verified for buildings of every size, confirm their answers or have plain ones given instead. The "
    "lines that join those checkers are trusted, and are counted and listed. The argument follows a reading "
    "from the sensor to the occupant, and then asks whether its own checks can be believed."
)
CLAIMS: Final = (
    Claim(
        "C1",
        "A hazardous reading closes its space, and no reading reopens it early.",
        "A verified hold refuses any opening before a checked clearing or an operator's action. The fusion "
        "that it checks is compared with a separate model over random incidents.",
        ("R26", "R8", "R9", "R10", "R11", "R13", "R31"),
    ),
    Claim(
        "C2",
        "Whatever the gate releases is safe.",
        "The gate has no preconditions, so its theorems hold for any input, however broken.",
        ("R1", "R2", "R5", "R6"),
    ),
    Claim(
        "C3",
        "No advice reaches anyone except through the gate, and none stays in force once unsafe.",
        "The last step of a cycle checks all advice, new or standing, against the building as stated, the "
        "holds and the occupant's own needs. Those checks are verified. That a crash or a wrong answer "
        "gives the plain route is tested, by planting both in every untrusted module.",
        ("R27", "R28", "R29", "R30", "R12", "R14", "R21", "R23"),
    ),
    Claim(
        "C4",
        "Everyone who can get out is told how, and rescuers hear of the rest.",
        'The gate accepts every safe route, and accepts "no route" only with a set of spaces that no safe '
        "link leaves. That advice ends outdoors, and that notices come on time, is tested.",
        ("R3", "R4", "R16", "R18", "R20", "R32", "R33", "R36"),
    ),
    Claim(
        "C5",
        "The route given is the best of the cheapest candidates.",
        "The choice among candidates has a theorem. The search is compared with an independent library.",
        ("R7", "R15", "R34", "R35"),
    ),
    Claim(
        "C6",
        "Equal inputs give equal decisions, and senseless input is refused.",
        "This is what lets a record be replayed. It is tested by varying what must not matter.",
        ("R17", "R19", "R22"),
    ),
    Claim(
        "C7",
        "The checks are of the shipped code, and they can fail.",
        "With its contracts erased, each verified file must equal the shipped one. Bugs are planted, and "
        "must be caught.",
        ("R24", "R25"),
    ),
)

# Those of the checks, and then what more it takes for a safe route to keep anyone safe.
ASSUMPTIONS: Final = (
    *specs.ASSUMPTIONS,
    "The policy's thresholds close a space while it is still tenable.",
    "A route stays passable for long enough to walk it. The forecast is an estimate, and is not proved.",
    "Advice reaches people in time, and they follow it.",
    "An operator who isolates a sensor, resets an alarm or reopens a space is right to.",
)
DUTIES: Final = (
    "Survey the building against its model, and gate each change to the model.",
    "Commission and maintain the sensors. Each report states how much of the routes had working ones.",
    "Have a fire engineer review the policy, and compare the available and required escape times.",
    "Test the signs, devices, network and power supply; train the operators, and hold drills.",
    "Control the installation, and compare its source digest with the one in this pack.",
)
