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
    r"\belevator|\belev\b|\belv\b|hoistway|dumbwaiter|aufzug|aufzueg|fahrstuhl",
    r"ascenseur|monte charge|асансьор",
)
_LIFTING: Final = Words(r"lift (and |n )?(slid|off\b|up\b)|(vertical|high|fork|scissor|patient) lift")
MACHINE_ROOM: Final = Words(
    r"machin|maschin|motor|triebwerk|techni|\bplant\b|equip|control|steuer|\bmech|\blocal\b|машин",
    r"\b(mach|mch|mchn|m c|mc|mr|mrm|m r|lmr|emr|twr|eq|eqp|eqpt|eqmt|eqt|ctrl|cntrl|ctl|elec|tech)\b",
    r"closet|\bstor(e|age)|cupboard|pump|hydraul",
)
# All that may stand beside the word for a lift in the name of the lift itself.
_ABOUT_A_LIFT: Final = re.compile(
    r"\w|n[orew]|s[ew]|[eoud]g|gf|de|\w*\d\w*|[ivx]+|car|cab(ine?)?|kabine|shaft|well|pit|core|cage|gaine|schacht|шахта"
    r"|passenger|pass|goods|freight|service|fire\w*|evacuation|platform|bed|public|staff|main|rear|front"
    r"|left|right|cent(re|er|ral)|north|south|east|west|nord|sue?d|ost|mitte|links|rechts|ouest|est"
    r"|noord|zuid|oost|level|floor|ground|basement"
)
_BY_KIND: Final[dict[SpaceKind, Words]] = {
    "stair": Words(r"\bstair|treppe|stiege|\btrh\b|escalier|\btrap(pen)?(huis|hal|gat)?\b|noodtrap|стълб"),
    "corridor": Words(
        r"corridor|hallway|passage|circulation|flur\b|\b(flucht|lauben|verbindungs)?gang\b|korridor",
        r"\bcorr\b|couloir|degagement|overloop|verkeersruimte|коридор",
    ),
    "lobby": Words(
        r"lobby|foyer|vestibul|entrance|\bentry\b|\blanding\b|eingang|vorraum|vorplatz|windfang|diele|schleuse",
        r"\bentree|palier|\bsas\b|\b(lift)?hal\b|portaal|фоаие|предверие|преддверие|антре|\bвход\b",
        r"^hall( \d+)?$|\bhall d|(lift|elevator) hall|hall ascenseur|aufzugs?halle|площадка",
    ),
}
_OFF_THE_WAY: Final = Words(
    r"under ?(the )?stair|unter (der )?treppe|sous (l )?escalier|trapkast",
    r"(stair\w*|corridor|hallway|lobby|landing|entrance) "
    r"(store|storage|cupboard|closet|wc|toilet)( room)?( \w?\d+)?$",
)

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
    r"lifting door|(vertical|high) lift|up and over|shutter|hubtor",
    r"sectionnelle|basculante|kanteldeur|roldeur|гараж",
)
SHUTTER: Final = Words(r"(roll(er|ing)|fire) ?shutter|roll ?up|rolltor|roldeur|rideau metallique")
BARRIER_GATE: Final = Words(
    r"turnstile|speed ?(gate|lane)|\bboom\b|(ticket|vehicle|access|flap) (gate|barrier)|drehkreuz|drehsperre",
    r"\bschranke\b|vereinzelung|tourniquet|portillon|barriere levante|slagboom|draaikruis|турникет|бариера",
)
FIXED_LEAF: Final = Words(
    r"side ?(light|lite|panel)|fixed (leaf|panel)|seitenteil|festfeld|festverglas|festflugel",
    r"(vantail|partie) fixe|zijlicht|vast deel",
)
_CLEAR_WIDTH: Final = Words(
    r"^(door )?(clear|egress) ?(opening|passage)? ?width$|^(durchgangs)?lichte ?(durchgangs)?breite$",
    r"^durchgangsbreite$|^largeur (de passage|libre)( libre)?$|^vrije (doorgangs)?breedte$|^светла ширина$",
)
ESCALATOR: Final = Words(r"escalator|rolltreppe|fahrtreppe|escalier mecanique|roltrap|ескалатор")
# Each use under the name that the rule packs know. Letters are the IBC's occupancy groups.
USES: Final = {
    "office": Words(r"office|^business|^(group )?b$|bue?ro|bureau|kantoor|офис|кабинет"),
    "classroom": Words(
        r"class ?room|^educational|^(group )?e$|klassen|unterricht|\bclasse\b|klaslokaal|класна"
    ),
    "meeting room": Words(r"meeting|conference|besprechung|konferenz|reunion|vergader|заседател"),
    "library": Words(r"library|bibliot|библиотека"),
    "dining": Words(r"dining|canteen|cafeteria|restaurant|[kc]antine|mensa|speise|столова|ресторант"),
    "assembly": Words(r"^assembly$|^(group )?a ?[23]$|versammlung"),
    "shop": Words(r"^shop|retail|mercantile|^(group )?m$|verkauf|magasin|winkel|магазин"),
    "storage": Words(r"storage|^store( room)?$|^(group )?s ?[12]$|\blager|stockage|opslag|склад"),
}
UNSTATED: Final = Words(
    r"^(|0|n a|none|keine?|aucune?|geen|tbd|"
    r"(un|not ?)defined|unknown|general|allgemeine?s?|occupancy ?(type)?)$"
)
OCCUPIED: Final = Words(
    *(named.pattern.pattern for use, named in USES.items() if use != "storage"),
    r"work ?(space|place|station|shop|room)|open ?(plan|space)|studio|\blab(s|or|oratory)?\b|\bward\b",
    r"bedroom|living|lounge|kitchen|grossraum|arbeits|wohn|schlaf|kuche|sejour|werkplek",
)
HATCH: Final = Words(r"\bhatch|trap ?door|access panel|luke\b|\btrappe\b|luik\b|\bлюк\b")
REVOLVING: Final = Words(r"revolving|karussell|carrousel|tambour|porte tournante|trommeltue?r|въртящ")
SEALED: Final = Words(
    r"(blocked|bricked|boarded) up|(sealed|fixed|screwed|welded) shut|\bdummy\b|(false|fake|blind) door",
    r"zugemauert|blindtue?r|scheintue?r|condamnee|\bmuree\b|fausse porte|dichtgemetseld|зазидан",
)
DEMOLISHED: Final = Words(r"demoli|abbruch|abriss|ruckbau|\bslo(op|pen)\b|разруш|събар")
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
    if name in _OFF_THE_WAY or (name in _LIFT and name in MACHINE_ROOM):
        return "room"
    folded = fold(name)
    found = [(hit.start(), kind) for kind, words in _BY_KIND.items() if (hit := words.pattern.search(folded))]
    if found:
        return min(found)[1]
    return "lift" if name in _LIFT else None


def names_only_a_lift(name: str) -> bool:
    """Whether nothing in a lift's name could make it a room that merely serves the lift."""
    named = fold(name).replace("monte charge", "lift").split()
    return all(
        (word in _LIFT and not word.endswith("raum")) or _ABOUT_A_LIFT.fullmatch(word) for word in named
    )


def names_a_lift(name: str) -> bool:
    """Of an element, such as a car or a door. Some doors are opened by lifting."""
    return kind_named(name) == "lift" and name not in _LIFTING


@lru_cache(maxsize=4096)
def is_clear_width(name: str | None) -> bool:
    return (name or "") in _CLEAR_WIDTH


def use_named(name: str) -> str:
    """The one use that a name gives, or nothing."""
    found = [use for use, named in USES.items() if name in named]
    return found[0] if len(found) == 1 else ""


def wing_named(name: str) -> str:
    found = _WING.search(name)
    return found[0].title() if found else ""
