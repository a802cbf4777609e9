"""The policy file: JSON or YAML, in seconds and plain fractions."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import Field

from buildings.documents.validation import (
    ANY_CASE,
    NOT_BOOLEAN,
    Document,
    DocumentError,
    Format,
    Location,
    opened,
    validate,
)
from buildings.files import AnyPath
from buildings.names import PlaceNames, quoted
from safecore import DEFAULT_POLICY, MICRO, MILLI, PAPER_POLICY, Building, InputError, Policy, Thresholds
from safecore.model.policy import MAX_CANDIDATES, MAX_WEIGHT, Coordination, RiskModel

BUILT_IN: Final = {"default": DEFAULT_POLICY, "paper": PAPER_POLICY}
_LEVELS: Final = ("fire_on", "fire_off", "smoke_on", "smoke_off")
_PLAIN: Final = ("name", "candidates", "risk_model", "coordination", "adapt_values", "steady")
# The keys that the core holds in thousandths, and its names for them.
_THOUSANDTHS: Final = {
    "period_s": "period_ms",
    "hold_s": "hold_ms",
    "silence_s": "silence_ms",
    "virtual_load": "virtual_load",
    "risk_trigger": "risk_trigger",
    "crowd_trigger": "crowd_trigger",
}

Level = Annotated[float, Field(ge=1 / MICRO, le=1), NOT_BOOLEAN] | None
Positive = Annotated[float, Field(ge=1 / MILLI, le=1e9), NOT_BOOLEAN] | None
Weight = Annotated[float, Field(ge=-MAX_WEIGHT // MILLI, le=MAX_WEIGHT // MILLI), NOT_BOOLEAN] | None


class ThresholdsEntry(Document):
    """The fused risks at which a hazard sets, and under which it may clear."""

    fire_on: Level = Field(None, description="The fire risk that sets a hazard.")
    fire_off: Level = Field(None, description="The fire risk under which it may clear.")
    smoke_on: Level = Field(None, description="The smoke risk that sets a hazard.")
    smoke_off: Level = Field(None, description="The smoke risk under which it may clear.")
    reason: str | None = Field(None, description="Why; needed if any of them is above the default.")


class WeightsEntry(Document):
    """The weights of the eight features in a step's cost. A cost of 1 is about a metre."""

    fire: Weight = None
    smoke: Weight = None
    crowd: Weight = None
    blocked: Weight = None
    exit_distance: Weight = None
    fire_proximity: Weight = None
    distance: Weight = None
    bias: Weight = None


class PolicyFile(Document):
    """How readings become hazards and how routes are ranked. What is left out comes from `base`."""

    schema_url: str = Field("", alias="$schema", description="For editors; safecore ignores it.")
    format: Format = Field(1, description="The version of this format.")
    name: str | None = Field(None, description="Its name in the record; by default the file's name.")
    base: Annotated[Literal["default", "paper"], ANY_CASE] = Field(
        "default", description="The built-in policy to start from."
    )
    reason: str = Field("", description="The reason for any thresholds that give none of their own.")
    period_s: Positive = Field(None, description="The time between cycles.")
    hold_s: Positive = Field(None, description="How long readings must stay low before a hazard clears.")
    silence_s: Positive = Field(None, description="How long a sensor may be quiet before it is silent.")
    thresholds: ThresholdsEntry = Field(default_factory=ThresholdsEntry, description="For everywhere.")
    spaces: dict[str, ThresholdsEntry] = Field(
        default_factory=dict, description="Thresholds by space or link; the rest come from `thresholds`."
    )
    weights: WeightsEntry = Field(default_factory=WeightsEntry, description="The weights of a step's cost.")
    candidates: Annotated[int, Field(ge=1, le=MAX_CANDIDATES), NOT_BOOLEAN] | None = Field(
        None, description="K, the number of routes compared."
    )
    risk_model: Annotated[RiskModel, ANY_CASE] | None = Field(
        None, description="What a route's risk level measures."
    )
    coordination: Annotated[Coordination, ANY_CASE] | None = Field(
        None, description="How occupants are spread over routes."
    )
    virtual_load: Annotated[float, Field(ge=0, le=1), NOT_BOOLEAN] | None = Field(
        None, description="The crowding that each assigned occupant adds under `virtual-load`."
    )
    adapt_values: bool | None = Field(None, description="Whether the node-value table learns.")
    risk_trigger: Positive = Field(None, description="The change of risk that causes replanning.")
    crowd_trigger: Positive = Field(None, description="The change of crowding that causes replanning.")
    steady: bool | None = Field(
        None, description="Crowding alone changes a route at most once between hazard changes."
    )


def load_policy(
    source: AnyPath | None = None, building: Building | None = None, *, need_reasons: bool = True
) -> Policy:
    """A built-in policy by name, or a policy file. With a building, its spaces are checked too.

    `need_reasons=False` is for callers that themselves report a threshold raised without a reason.
    """
    if source is None:
        return DEFAULT_POLICY
    if isinstance(source, str) and source.lower() in BUILT_IN:
        return BUILT_IN[source.lower()]
    if not Path(source).exists():
        raise InputError(f"{source}: no such file; a policy is 'default', 'paper' or a policy file")
    with opened(source) as document:
        policy = policy_from_document(document, Path(source).name)
        if policy != BUILT_IN.get(policy.name, policy):
            cause = "a changed policy cannot have a built-in policy's name; choose another"
            raise DocumentError(document, (["name"], cause))
        for place, thresholds in policy.raised_thresholds():
            if need_reasons and not thresholds.reason.strip():
                location = ["thresholds"] if place is None else ["spaces", place]
                cause = "a threshold is above the default; add a 'reason', which goes into the record"
                raise DocumentError(document, (location, cause))
        return _placed(policy, building, document) if building else policy


def _placed(policy: Policy, building: Building, document: object) -> Policy:
    """The policy with each of its places spelt as the building spells it."""
    names = PlaceNames(building)
    whole_of = {space.id: space.whole for space in building.spaces}
    placed: dict[str, tuple[str, Thresholds]] = {}
    for text, thresholds in policy.place_thresholds:
        try:
            place = names.find(text)
        except InputError as error:
            raise DocumentError(document, (["spaces", text], str(error))) from None
        whole = whole_of.get(place, place)
        if whole in placed:
            cause = f"{quoted(whole)} already has thresholds, which all its parts share; keep one"
            raise DocumentError(document, (["spaces", text], cause))
        placed[whole] = (place, thresholds)
    return replace(policy, place_thresholds=tuple(placed.values()))


def policy_from_document(document: dict[str, Any], name: str = "custom") -> Policy:
    """The policy that a file's plain values describe; `name` serves if they give none."""
    file = validate(document, PolicyFile)
    base = BUILT_IN[file.base]
    given = file.model_dump(exclude_none=True)

    def thresholds(entry: ThresholdsEntry, inherited: Thresholds, location: Location) -> Thresholds:
        levels = {level: getattr(inherited, level) for level in _LEVELS}
        levels |= _scaled(entry.model_dump(exclude_none=True, exclude={"reason"}), MICRO)
        for kind in ("fire", "smoke"):
            on, off = levels[f"{kind}_on"] / MICRO, levels[f"{kind}_off"] / MICRO
            if off > on:
                cause = f"the off threshold {kind}_off ({off}) is above {kind}_on ({on}); lower {kind}_off"
                raise DocumentError(document, (location, cause))
        try:
            return Thresholds(**levels, reason=file.reason if entry.reason is None else entry.reason)
        except InputError as error:
            raise DocumentError(document, (location, str(error))) from None

    everywhere = thresholds(file.thresholds, base.thresholds, ["thresholds"])
    changes: dict[str, Any] = {"name": name} | {key: given[key] for key in _PLAIN if key in given}
    changes |= _scaled({field: given[key] for key, field in _THOUSANDTHS.items() if key in given}, MILLI)
    return replace(
        base,
        thresholds=everywhere,
        place_thresholds=tuple(
            (place, thresholds(entry, everywhere, ["spaces", place])) for place, entry in file.spaces.items()
        ),
        weights=replace(base.weights, **_scaled(given["weights"], MILLI)),
        **changes,
    )


def _scaled(values: dict[str, float], scale: int) -> dict[str, Any]:
    return {name: round(value * scale) for name, value in values.items()}


def policy_to_document(policy: Policy) -> dict[str, Any]:
    """Every setting, as a policy file would give it, so that nothing depends on a default."""
    return {
        "format": 1,
        **{key: getattr(policy, key) for key in _PLAIN},
        **{key: getattr(policy, field) / MILLI for key, field in _THOUSANDTHS.items()},
        "thresholds": _thresholds_document(policy.thresholds),
        "spaces": {place: _thresholds_document(levels) for place, levels in policy.place_thresholds},
        "weights": {name: weight / MILLI for name, weight in asdict(policy.weights).items()},
    }


def _thresholds_document(thresholds: Thresholds) -> dict[str, Any]:
    return {level: getattr(thresholds, level) / MICRO for level in _LEVELS} | {"reason": thresholds.reason}
