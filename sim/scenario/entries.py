"""The keys of a scenario file."""

from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from buildings.documents.validation import ANY_CASE, AS_TYPED, NOT_BOOLEAN, Document
from safecore.model.building import SpaceKind
from safecore.model.policy import Coordination
from sim.fire.design_fire import (
    DOOR_SHARES,
    MOST_CFAST_COMPARTMENTS,
    USUAL_CFAST_COMPARTMENTS,
    FireModel,
    Growth,
)
from sim.fire.truth import ScriptedKind
from sim.scenario.definition import MAX_DURATION_S, MAX_OCCUPANTS, GuidedBy, Movement

_LEAST_PEAK_KW: Final = 25

Text = Annotated[str, AS_TYPED]
Seconds = Annotated[float, Field(ge=0, le=MAX_DURATION_S), NOT_BOOLEAN]
Share = Annotated[float, Field(ge=0, le=1), NOT_BOOLEAN]
Positive = Annotated[float, Field(gt=0, le=1e9), NOT_BOOLEAN]
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Names = Annotated[list[Text], _ONE_OR_MORE]
Height = Annotated[float, Field(gt=0, le=100), NOT_BOOLEAN]


def _door_share(value: object) -> object:
    if not isinstance(value, str):
        return value
    for state, share in DOOR_SHARES.items():
        if value.strip().lower() == state:
            return share
    raise ValueError("expected 'open', 'leaking', 'shut' or a share from 0 to 1")


DoorShare = Annotated[Share, BeforeValidator(_door_share)]


class SpacesEntry(Document):
    """The spaces that match every filter given."""

    spaces: Names = Field(default_factory=list)
    floors: Annotated[list[int], _ONE_OR_MORE] = Field(default_factory=list)
    kind: Annotated[SpaceKind, ANY_CASE] | None = None
    use: Text | None = None


class GroupEntry(SpacesEntry):
    """With no filter, people are in all rooms."""

    count: Annotated[int, Field(gt=0, le=MAX_OCCUPANTS), NOT_BOOLEAN] | None = None
    m2_per_person: Positive | None = None
    mobility: Annotated[float, Field(ge=0.01, le=3), NOT_BOOLEAN] = 1
    step_free: bool = False
    asleep: bool = False


def _in_kilowatts(peak: float) -> float:
    """A peak typed in megawatts, or as 2.500, would be a fire that harms nobody."""
    if peak < _LEAST_PEAK_KW:
        raise ValueError(f"expected at least {_LEAST_PEAK_KW} kW; for {peak:g} MW, write {1000 * peak:g}")
    return peak


class IgnitionEntry(Document):
    space: Text
    growth: Annotated[Growth, ANY_CASE] = "medium"
    start_s: Seconds = 0
    peak_kw: Annotated[Positive, AfterValidator(_in_kilowatts)] = 5_000


class FuelEntry(Document):
    soot_yield: Annotated[Share, Field(gt=0)] = 0.07
    co_yield: Share = 0.04
    hcn_yield: Share = 0
    kj_per_kg: Annotated[float, Field(ge=5_000, le=60_000), NOT_BOOLEAN] = 20_000


class DetectorsEntry(SpacesEntry):
    quantities: Names = Field(default_factory=lambda: ["smoke", "temperature"])
    height_m: Height | None = None


class TenabilityEntry(Document):
    head_height_m: Annotated[float, Field(ge=0.5, le=3), NOT_BOOLEAN] = 2
    visibility_m: Annotated[float, Field(ge=1, le=100), NOT_BOOLEAN] = 10
    temperature_c: Annotated[float, Field(ge=35, le=200), NOT_BOOLEAN] = 60
    dose: Annotated[Share, Field(gt=0)] = 0.3


class GuidanceEntry(Document):
    by: Annotated[GuidedBy, ANY_CASE] = "personal"
    signs: Names | None = None
    followed: Share = 1


class HazardEntry(Document):
    space: Text  # Or a link.
    kind: Annotated[ScriptedKind, ANY_CASE] = "fire"
    time_s: Seconds = 0


class PreMovementEntry(Document):
    low_s: Seconds = 0
    high_s: Seconds | None = None
    distribution: Annotated[Literal["lognormal", "uniform"], ANY_CASE] = "lognormal"
    after: Annotated[Literal["start", "detection"], ANY_CASE] | None = None
    awake: bool = False
    call_s: Seconds | None = None


class SensingEntry(Document):
    noise: Share = 0
    delay_s: Seconds = 0
    failure_share: Share = 0
    failure_time_s: Seconds = 0
    density_noise: Share = 0
    failed: Names = Field(default_factory=list)


def _range(value: object) -> object:
    return value if isinstance(value, list) else [value, value]


Factor = Annotated[float, Field(gt=0, le=100), NOT_BOOLEAN]


class VaryEntry(Document):
    """What a study of many fires samples. Whatever is left out keeps the default of `Variation`."""

    fire_in: Annotated[list[SpacesEntry], _ONE_OR_MORE] = Field(default_factory=list)
    growth: dict[Annotated[Growth, ANY_CASE], Share] | None = None
    doors_open: Share | None = None
    closers_fail: Share | None = None
    sprinklers_fail: Share | None = None
    sensors_fail: Share | None = None
    occupancy: Annotated[tuple[Share, Share], BeforeValidator(_range)] | None = None
    pre_movement: Annotated[tuple[Factor, Factor], BeforeValidator(_range)] | None = None


class ScenarioFile(Document):
    format: Literal[1] = 1
    name: Text = ""
    description: Text = ""
    building: Text
    published: Text = ""  # Where to get a building that comes from the corpus.
    occupants: Annotated[
        Annotated[Text, Tag("file")] | Annotated[list[GroupEntry], _ONE_OR_MORE, Tag("groups")],
        Discriminator(lambda value: "groups" if isinstance(value, list | dict) else "file"),
    ]
    sensors: Text | None = None
    map: Text | None = None
    probes: Names = Field(default_factory=list)
    fire: Annotated[list[IgnitionEntry], _ONE_OR_MORE, Field(max_length=100)] = Field(default_factory=list)
    fire_model: Annotated[FireModel, ANY_CASE] = "built-in"
    fuel: FuelEntry = Field(default_factory=FuelEntry)
    doors_open: DoorShare = 0.5
    doors: dict[Text, DoorShare] = Field(default_factory=dict)
    sprinklers: bool | None = None
    cfast_compartments: Annotated[int, Field(ge=1, le=MOST_CFAST_COMPARTMENTS), NOT_BOOLEAN] = (
        USUAL_CFAST_COMPARTMENTS
    )
    cfast_output: Text | None = None
    compartments: dict[Text, Text] = Field(default_factory=dict)
    detectors: Annotated[list[DetectorsEntry], _ONE_OR_MORE] | None = None
    tenability: TenabilityEntry = Field(default_factory=TenabilityEntry)
    guidance: Annotated[
        GuidanceEntry, BeforeValidator(lambda value: {"by": value} if isinstance(value, str) else value)
    ] = Field(default_factory=GuidanceEntry)
    hazards: Annotated[list[HazardEntry], _ONE_OR_MORE] = Field(default_factory=list)
    sensing: SensingEntry = Field(default_factory=SensingEntry)
    pre_movement: PreMovementEntry = Field(default_factory=PreMovementEntry)
    vary: VaryEntry = Field(default_factory=VaryEntry)
    policy: Text | None = None
    movement: Annotated[Movement, ANY_CASE] | None = None
    coordination: Annotated[Coordination, ANY_CASE] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**62), NOT_BOOLEAN] = 0
    jitter: Annotated[float, Field(ge=0, le=0.9), NOT_BOOLEAN] = 0
    step_s: Annotated[float, Field(ge=0.01, le=1), NOT_BOOLEAN] = 1
    duration_s: Annotated[Seconds, Field(gt=0)] | None = None
