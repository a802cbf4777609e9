"""What names say, in English, German, French, Dutch and Bulgarian.

Patterns match folded text: lower case, without accents, with anything but letters and digits as a
space. German and Dutch join words, so many stems match anywhere in one.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Final

from safecore.model.building import SpaceKind


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", " ", "".join(letters)).strip()


class Words:
    """`name in words` tells whether the name holds any of them."""

    def __init__(self, *patterns: str) -> None:
        self.pattern = re.compile("|".join(patterns))

    def __contains__(self, name: str) -> bool:
        return self.pattern.search(fold(name)) is not None


_LIFT: Final = Words(
    r"\b(personen|goederen|brandweer|lasten|waren|mindervaliden)?lift(s|en|schacht|shaft|koker|put|kooi|\d+)?\b",
    r"\belevator|\belev\b|hoistway|dumbwaiter|aufzug|aufzueg|fahrstuhl|ascenseur|monte charge|асансьор",
)
_MACHINE_ROOM: Final = Words(
    r"machin|maschin|motor|triebwerk|techni|\bplant\b|equip|control|steuer|\bmech|\bmach\b|\blocal\b|машин"
)
_BY_KIND: Final[dict[SpaceKind, Words]] = {
    "stair": Words(r"\bstair|treppe|stiege|\btrh\b|escalier|\btrap(pen)?(huis|hal|gat)?\b|noodtrap|стълб"),
    "corridor": Words(
        r"corridor|hallway|passage|circulation|flur\b|\b(flucht|lauben|verbindungs)?gang\b|korridor",
        r"couloir|degagement|overloop|verkeersruimte|коридор",
    ),
    "lobby": Words(
        r"lobby|foyer|vestibul|entrance|\bentry\b|\blanding\b|eingang|vorraum|vorplatz|windfang|diele|schleuse",
        r"\bentree|palier|\bsas\b|\b(lift)?hal\b|portaal|фоаие|предверие|преддверие|антре|\bвход\b",
        r"^hall( \d+)?$|\bhall d|(lift|elevator) hall|hall ascenseur|aufzugs?halle|площадка",
    ),
}
_NOT_THE_STAIR: Final = Words(r"under ?(the )?stair|unter (der )?treppe|sous (l )?escalier|trapkast")

OPEN_AIR: Final = Words(
    r"balcon|balkon|terrace|terras|loggia|\bpatio|veranda|\bporch|courtyard|innenhof|\bcour\b|\bdeck\b",
    r"\b(roof|dach|dak|toit|toiture|покрив)\b|carport|балкон|тераса|лоджия|\bдвор\b",
)
VOID: Final = Words(r"\bvoid\b|open to below|luftraum|\bvide\b|\btremie|plenum")
SHAFT: Final = Words(r"shaft|\briser|\bduct\b|\bchase\b|schacht|\bgaine|\bkoker|шахта")
LOFT: Final = Words(
    r"\battic|crawl|dachboden|dachraum|spitzboden|kriechkeller|\bcombles?\b|grenier|kruipruimte|vliering",
    r"\b(roof|dach|dak|toit|toiture|покрив)\b|подпокрив",
)
SERVICE_ROOM: Final = Words(
    r"\bplant\b|boiler|electrical|mechanical|transformer|substation|garage|technik|heiz|trafo|maschin",
    r"techni(que|sche|ek)|chaufferie|machin|котел|техническ|гараж|машин",
)
VEHICLE_DOOR: Final = Words(
    r"garage|overhead|sectional|sektional|roll(er|ing)? ?(up|shutter|tor|door)|\btor\b|kipptor|schwingtor",
    r"sectionnelle|basculante|kanteldeur|roldeur|гараж",
)
HATCH: Final = Words(r"\bhatch|trap ?door|access panel|luke\b|\btrappe\b|luik\b|\bлюк\b")
REVOLVING: Final = Words(r"revolving|karussell|carrousel|tambour|tourniquet|въртящ")
LADDER: Final = Words(r"ladder|leiter\b|echelle")
BARRIER: Final = Words(
    r"wall|partition|screen|glaz|rail|balustrade|fence|wand\b|gelander|brustung|zaun|cloison|\bmur\b",
    r"garde corps|cloture|\bhek|стена|преграда|парапет|ограда",
)
TERRAIN: Final = Words(r"\btopo|terrain|\bgelande\b|terrein|maaiveld|терен")
GROUND_STOREY: Final = Words(
    r"\bground\b|\bgf\b|erdgescho|\beg\b|parterre|rez de chaussee|\brdc\b|begane grond|\bbg\b|партер"
)
STOREY_ZERO: Final = Words(r"^(level|floor|storey|ebene|geschoss|niveau|etage|етаж|l|e|n)? ?0+\b(?! \d)")
BASEMENT: Final = Words(
    r"basement|cellar|(lower|below|under) ground|foundation|footing|\bfdn\b|keller|untergescho|fundament",
    r"\b\d?[uk]g\d?\b|\b[bu]0?\d\b|sous sol|souterrain|kelder|fundering|сутерен|мазе",
)
_WING: Final = re.compile(
    r"\b(?:(?:wing|block|flügel|trakt|bauteil|aile|vleugel|крило|корпус) \w{1,2}"
    r"|north|south|east|west|nord|süd|sued|ost|sud|ouest|noord|zuid|oost|север|юг|изток|запад)\b",
    re.IGNORECASE,
)


def kind_named(name: str) -> SpaceKind | None:
    """The kind that a name gives first. A lift's lobby and its machine room are no lifts."""
    if name in _NOT_THE_STAIR or (name in _LIFT and name in _MACHINE_ROOM):
        return "room"
    folded = fold(name)
    found = [(hit.start(), kind) for kind, words in _BY_KIND.items() if (hit := words.pattern.search(folded))]
    if found:
        return min(found)[1]
    return "lift" if name in _LIFT else None


def wing_named(name: str) -> str:
    found = _WING.search(name)
    return found[0].title() if found else ""
