"""The settings that a user may change, and the two built-in policies."""

from dataclasses import astuple, dataclass
from typing import Final, Literal

from safecore.model.errors import InputError
from safecore.model.observation import MILLI
from safecore.model.quantities import QUANTITIES

MAX_CANDIDATES: Final = 1_000
MAX_WEIGHT: Final = 1_000_000 * MILLI

RiskModel = Literal["exposure", "crowding"]
Coordination = Literal["none", "virtual-load", "capacity"]


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The fused risks, in millionths, at which a hazard sets and under which it may clear."""

    fire_on: int = 140_000
    fire_off: int = 100_000
    smoke_on: int = 140_000
    smoke_off: int = 100_000
    reason: str = ""  # Why they are not the default.

    def __post_init__(self) -> None:
        # Past these limits 400 °C, or total darkness, would not be a hazard.
        for kind, on, off, limit in (
            ("fire", self.fire_on, self.fire_off, dict(QUANTITIES["temperature"].weights)["fire"]),
            ("smoke", self.smoke_on, self.smoke_off, dict(QUANTITIES["smoke"].weights)["smoke"]),
        ):
            if not 0 < off <= on:
                raise InputError(f"the {kind} off threshold must be above 0 and at most the on threshold")
            if on > limit:
                raise InputError(
                    f"a {kind} threshold above 0.{limit // 10_000} would switch exclusion off; lower it"
                )

    @property
    def raised(self) -> bool:
        """Whether any of them is less cautious than the default."""
        return any(own > usual for own, usual in zip(astuple(self)[:4], astuple(Thresholds()), strict=False))


@dataclass(frozen=True, slots=True)
class Weights:
    """The weights of Equation 3's eight features, in thousandths. A cost of 1 is about a metre."""

    fire: int = 10_000
    smoke: int = 5_000
    crowd: int = 3_000
    blocked: int = 20_000
    exit_distance: int = 200
    fire_proximity: int = 4_000
    distance: int = 1_000
    bias: int = 100

    def __post_init__(self) -> None:
        if any(abs(weight) > MAX_WEIGHT for weight in astuple(self)):
            raise InputError("a weight must lie between -1,000,000 and 1,000,000")


@dataclass(frozen=True, slots=True)
class Policy:
    """How readings become hazards and how routes are ranked. Nothing here switches exclusion off."""

    name: str = "default"
    period_ms: int = 5_000
    hold_ms: int = 60_000
    silence_ms: int = 100_000
    thresholds: Thresholds = Thresholds()
    place_thresholds: tuple[tuple[str, Thresholds], ...] = ()
    weights: Weights = Weights()
    candidates: int = 5
    # `exposure` sums warning and unknown spaces, above any cost. `crowding` is the paper's mean.
    risk_model: RiskModel = "exposure"
    coordination: Coordination = "capacity"
    virtual_load: int = 350  # λ of Equation 8.
    adapt_values: bool = True  # The node-value table of paper 3.6.
    risk_trigger: int = 200
    crowd_trigger: int = 150
    steady: bool = True  # Crowding alone changes someone's route at most once between hazard changes.

    def __post_init__(self) -> None:
        if min(self.period_ms, self.hold_ms, self.silence_ms) <= 0:
            raise InputError("the period, the hold and the silence must be above zero")
        if not 1 <= self.candidates <= MAX_CANDIDATES:
            raise InputError(f"the number of candidates must be 1 to {MAX_CANDIDATES:,}")
        if not 0 <= self.virtual_load <= MILLI:
            raise InputError("the virtual load must be 0 to 1")
        if min(self.risk_trigger, self.crowd_trigger) <= 0:
            raise InputError("the replanning triggers must be above zero")

    @property
    def foresight(self) -> bool:
        """Whether detections end standby and threats are forecast. The paper's method has neither."""
        return self.risk_model == "exposure"

    def raised_thresholds(self) -> tuple[tuple[str | None, Thresholds], ...]:
        """Each set of thresholds above the default, with its place; None is everywhere."""
        pairs = ((None, self.thresholds), *self.place_thresholds)
        return tuple((place, thresholds) for place, thresholds in pairs if thresholds.raised)


DEFAULT_POLICY: Final = Policy()
PAPER_POLICY: Final = Policy(name="paper", risk_model="crowding", coordination="virtual-load", steady=False)
