"""The rule pack file."""

from pathlib import Path
from typing import Annotated, Final, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from buildings.documents.validation import NOT_BOOLEAN, Document, Format, load_document
from buildings.files import AnyPath
from buildings.names import key, quoted, suggest
from safecore import InputError

FOLDER: Final = Path(__file__).parent / "packs"
BUILT_IN: Final = ("adb", "ibc", "iz-1971")
_MOST: Final = 200

Measure = Literal[
    "room_exits",
    "storey_exits",
    "travel",
    "single_direction",
    "dead_end",
    "exit_separation",
    "exit_angle",
    "exit_width",
    "door_width",
    "widest_door",
    "stair_width",
    "single_stair",
    "open_stair",
    "room_capacity",
    "exit_capacity",
    "route_capacity",
    "stair_capacity",
    "lift_reliance",
]
_CAPACITIES: Final = ("exit_capacity", "room_capacity", "route_capacity", "stair_capacity")
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Size = Annotated[float, Field(ge=0.001, le=1e6), NOT_BOOLEAN]
Count = Annotated[int, Field(ge=0, le=10**9), NOT_BOOLEAN]
Floor = Annotated[int, NOT_BOOLEAN]


class Use(Document):
    m2_per_person: Size | None = Field(description="The floor area for each occupant; null if none is given.")
    densest_m2_per_person: Size | None = Field(None, description="Where the furniture may make it less.")
    gross: bool = Field(False, description="Corridors, lobbies and stairs count towards the area.")
    also: list[Text] = Field(default_factory=list, description="Other names for this use.")


class FurtherFloors(Document):
    """The people that a stair takes for each floor that it serves after the first."""

    people: Count = 0
    mm_per_person: Size | None = None
    less_mm: Count = Field(0, description="Taken off the width first.")


class Case(Document):
    """A limit, and when it applies. A condition that is left out always holds."""

    uses: list[Text] = Field(default_factory=list)
    sprinklered: bool | None = None
    up_to_people: Count | None = None
    from_floor: Floor | None = Field(None, description="Counted from the floor on which people get out.")
    up_to_floor: Floor | None = None
    from_exits: Count = 0
    from_room: bool = Field(False, description="For capacities: only links that lead out of a room.")
    limit: Annotated[float, Field(ge=0, le=1e6), NOT_BOOLEAN] | None = Field(
        description="A count, metres, degrees or a share; null where the rule does not apply."
    )
    or_else: str = Field("", description="Why missing the limit is not assessable, rather than a failure.")
    mm_per_person: Size | None = Field(None, description="For capacities: the width for each person.")
    further_floors: FurtherFloors | None = None


class Rule(Document):
    id: Text
    title: Text
    clause: Text = Field(description="Where the regulation says it.")
    source: Text = Field(description="Where the pack's author got the limit.")
    confirmed: bool = Field(False, description="Someone compared the limit with the regulation's own text.")
    measure: Measure
    limits: list[Case] = Field(min_length=1, max_length=_MOST, description="The first that applies is used.")
    stair_limits: list[Case] = Field(default_factory=list, max_length=_MOST, description="For capacities.")
    stair_mm_per_person: Size | None = Field(None, description="For capacities, in place of stair_limits.")
    discount_widest: bool = Field(False, description="For capacities: the fire takes the largest exit.")
    share: Annotated[float, Field(gt=0, le=1), NOT_BOOLEAN] = Field(
        1, description="With discount_widest: the share of the load that the other exits must take."
    )
    least_width_m: Size | None = Field(None, description="For room_exits: narrower ones do not count.")
    room_apart: bool = Field(
        False, description="For distances: the limit holds inside the room, and again from its door."
    )

    @property
    def flights(self) -> list[Case]:
        """The table of widths for stairs."""
        if self.stair_mm_per_person:
            return [Case(limit=0, mm_per_person=self.stair_mm_per_person)]
        return self.stair_limits or self.limits

    @model_validator(mode="after")
    def _keys_fit_the_measure(self) -> Self:
        cases = [*self.limits, *self.stair_limits]
        by_width = self.stair_limits or self.stair_mm_per_person or any(c.mm_per_person for c in cases)
        if self.measure in _CAPACITIES:
            if not all(case.up_to_people is not None or case.mm_per_person for case in cases):
                raise ValueError(f"each limit of {self.measure} needs up_to_people or mm_per_person")
        elif by_width or self.discount_widest:
            raise ValueError(
                f"mm_per_person, the limits for stairs and discount_widest are for {', '.join(_CAPACITIES)}"
            )
        if self.discount_widest and self.measure == "route_capacity":
            raise ValueError("route_capacity has no discount_widest")
        if self.share < 1 and not (self.discount_widest and self.measure != "stair_capacity"):
            raise ValueError("share is for exit_capacity and room_capacity, with discount_widest")
        if self.least_width_m and self.measure != "room_exits":
            raise ValueError("least_width_m is for room_exits")
        if self.room_apart and self.measure not in ("travel", "single_direction"):
            raise ValueError("room_apart is for travel and single_direction")
        return self


class Pack(Document):
    """Egress rules, each with its clause and the source of its limit."""

    format: Format = 1
    name: Text
    title: Text
    scope: str = Field("", description="What the pack covers.")
    left_out: list[Text] = Field(default_factory=list, max_length=_MOST, description="Rules that it lacks.")
    area_is_least_load: bool = Field(False, description="A stated load cannot lower the one from the area.")
    uses: dict[str, Use] = Field(default_factory=dict, max_length=_MOST)
    rules: list[Rule] = Field(min_length=1, max_length=_MOST)

    @model_validator(mode="after")
    def _names_are_known_and_unique(self) -> Self:
        names = [key(name) for use, entry in self.uses.items() for name in (use, *entry.also)]
        for kind, found in (("use", names), ("rule", [rule.id for rule in self.rules])):
            seen: set[str] = set()
            for name in found:
                if name in seen:
                    raise ValueError(f"the {kind} {quoted(name)} is listed twice")
                seen.add(name)
        for rule in self.rules:
            for use in (
                use
                for case in (*rule.limits, *rule.stair_limits)
                for use in case.uses
                if use not in self.uses
            ):
                cause = f"{quoted(use)} is not under `uses`{suggest(use, self.uses)}"
                raise ValueError(f"rule {quoted(rule.id)}: {cause}")
        return self

    def spellings(self) -> dict[str, str]:
        """Each use, by the key of every name that it goes by."""
        return {key(name): use for use, entry in self.uses.items() for name in (use, *entry.also)}


def load_pack(source: AnyPath) -> Pack:
    """A built-in pack by its name, or a pack file."""
    built_in = {key(name): name for name in BUILT_IN}
    if isinstance(source, str) and key(source) in built_in:
        return load_document(FOLDER / f"{built_in[key(source)]}.yaml", Pack)
    if not Path(source).exists():
        raise InputError(f"{source}: no such file; a rule pack is {', '.join(BUILT_IN)} or a file")
    pack = load_document(source, Pack)
    if key(pack.name) in built_in and pack != load_pack(pack.name):
        raise InputError(f"{source}: a changed pack cannot have a built-in pack's name; choose another")
    return pack
