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
    "room_exits", "storey_exits", "travel", "single_direction", "exit_width", "exit_capacity", "lift_reliance"
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Size = Annotated[float, Field(ge=0.001, le=1e6), NOT_BOOLEAN]


class Use(Document):
    m2_per_person: Size = Field(description="The floor area for each occupant.")
    gross: bool = Field(False, description="Corridors, lobbies and stairs count towards the area.")
    also: list[Text] = Field(default_factory=list, description="Other names for this use.")


class Case(Document):
    """A limit, and when it applies. A condition that is left out always holds."""

    uses: list[Text] = Field(default_factory=list)
    sprinklered: bool | None = None
    up_to_people: Annotated[int, Field(ge=0, le=10**9), NOT_BOOLEAN] | None = None
    limit: Annotated[float, Field(ge=0, le=1e6), NOT_BOOLEAN] = Field(description="A count, or metres.")
    mm_per_person: Size | None = Field(None, description="For `exit_capacity`: the width for each person.")


class Rule(Document):
    id: Text
    title: Text
    clause: Text = Field(description="Where the regulation says it.")
    source: Text = Field(description="Where the pack's author got the limit.")
    confirmed: bool = Field(False, description="Someone compared the limit with the regulation's own text.")
    measure: Measure
    limits: list[Case] = Field(min_length=1, max_length=_MOST, description="The first that applies is used.")
    stair_mm_per_person: Size | None = Field(None, description="For `exit_capacity`.")
    discount_widest: bool = Field(False, description="For `exit_capacity`: the fire takes the largest exit.")
    room_apart: bool = Field(
        False, description="For distances: the limit holds inside the room, and again from its door."
    )

    @model_validator(mode="after")
    def _keys_fit_the_measure(self) -> Self:
        if self.measure == "exit_capacity":
            if not all(case.up_to_people is not None or case.mm_per_person for case in self.limits):
                raise ValueError("each limit of exit_capacity needs up_to_people or mm_per_person")
        elif self.stair_mm_per_person or self.discount_widest or any(c.mm_per_person for c in self.limits):
            raise ValueError("mm_per_person, stair_mm_per_person and discount_widest are for exit_capacity")
        if self.room_apart and self.measure not in ("travel", "single_direction"):
            raise ValueError("room_apart is for travel and single_direction")
        return self


class Pack(Document):
    """Egress rules, each with its clause and the source of its limit."""

    format: Format = 1
    name: Text
    title: Text
    scope: str = Field("", description="What the pack covers and leaves out.")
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
            for use in (use for case in rule.limits for use in case.uses if use not in self.uses):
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
