"""The mutants that no check kills, by file and change, each with the reason why it is harmless."""

# ruff: noqa: E501 - a table

from typing import Final


def _because(reason: str, *changes: str) -> dict[str, str]:
    return dict.fromkeys(changes, reason)


_SAVES_WORK: Final = "It only saves work that would change nothing."
_SAME_LENGTH: Final = "The lists always have the same length."

SURVIVORS: Final[dict[str, dict[str, str]]] = {
    "safecore/proved/gate.py": _because(
        "Space 0 has already been shown not to be trapped.",
        "release_cut: `0 <= here` -> `0 < here`",
        "release_cut: `0` -> `1` in `0 <= here`",
    ),
    "safecore/proved/latch.py": _because(
        "For a value, a weight or a scale of 0 the formula also gives 0.",
        "fused_risk: `value <= 0` -> `value < 0`",
        "fused_risk: `0` -> `-1` in `value <= 0`",
        "fused_risk: `weight <= 0` -> `weight < 0`",
        "fused_risk: `0` -> `-1` in `weight <= 0`",
        "highest_under: `full_scale <= 0` -> `full_scale < 0`",
        "highest_under: `0` -> `-1` in `full_scale <= 0`",
    ),
    "safecore/routing/ranking.py": _because(
        "The first is no worse than any other, so the insertion stops behind it anyway.",
        "two_tier_order: without `index > 1`",
        "two_tier_order: `index > 1` -> `index >= 1`",
        "two_tier_order: `1` -> `0` in `index > 1`",
    ),
    "safecore/proved/hold.py": _because(
        "A run that ends no later than the newest high reading is not calm, and the next calm reading starts a new one.",
        "take_level: without `time_ms <= hold.above_ms`",
        "take_level: `time_ms <= hold.above_ms` -> `time_ms < hold.above_ms`",
    ),
    "safecore/proved/promise.py": {
        "is_faithful: `0` -> `-1` in `space = 0`": "The last space is merely checked twice.",
        **_because(
            "Any negative number is a refusal.",
            "links_behind: `1` -> `2` in `return -1`",
            "links_behind: `1` -> `2` in `return -1` (#2)",
        ),
    },
    "safecore/cycle.py": {
        **_because(
            _SAVES_WORK,
            "step: `if altered:` -> `if True:`",
            "step: `checked_world(graph, conditions, faults) if graph.zone in altered else worlds[graph.zone]` -> `checked_world(graph, conditions, faults)`",
            "_place_people: `if not observation.positions:` -> `if False:`",
        ),
        "_place_people: without `old.occupant != position.occupant`": "Someone who has not moved is merely looked at again.",
        "signs: `True` -> `False` in `zip(self.site.graphs, self.advice, strict=True)`": _SAME_LENGTH,
    },
    "safecore/hazards/coverage.py": _because(
        _SAVES_WORK,
        "screen: without `coverage.sensor is not sensor`",
        "screen: `{**coverages, **new} if new else coverages` -> `{**coverages, **new}`",
    ),
    "safecore/hazards/ledger.py": {
        **_because(
            "The reading that raises a hold, or that begins its calm run, overwrites this field.",
            "BLANK: `False` -> `True` in `Hold(False, False, False, -UNREACHED, -UNREACHED, -UNREACHED, False)` (#3)",
            "BLANK: `False` -> `True` in `Hold(False, False, False, -UNREACHED, -UNREACHED, -UNREACHED, False)` (#4)",
            "BLANK: `-UNREACHED` -> `UNREACHED` (#2)",
        ),
        "enter: `[reading for reading in observation.readings if reading.sensor.id in heeded] if heeded else []` -> `[reading for reading in observation.readings if reading.sensor.id in heeded]`": _SAVES_WORK,
        **_because(
            "The zone is not used.",
            "enter: `0` -> `1` in `(0, event.target)`",
            "enter: `0` -> `-1` in `(0, event.target)`",
        ),
        "_take_reading: `0` -> `-1` in `take_level(BLANK, limits, 0, calm_ms, False, isolated)`": "Both levels are calm.",
        "confirm: `0` -> `-1` in `0 if kind == 'blocked' else hold_ms`": "No calm run is shorter than 0.",
    },
    "safecore/hazards/sensing.py": _because(
        "Readings still come before actions.",
        "turn_of: `1` -> `2` in `(event.time_ms, 1, get_args(ActionKind).index(event.kind), repr(event))`",
        "turn_of: `0` -> `-1` in `(event.time_ms, 0, event.sensor.id, event.late, severity, event.state, event.raw)`",
    ),
    "safecore/model/graph.py": {
        "_zones: `if fewer is not more:` -> `if True:`": "The list of a zone's wholes only gains repeats.",
        **_because(
            "The floor of outdoors is never compared.",
            "_number: `0` -> `1` in `(0, *[space.floor for space in spaces])`",
            "_number: `0` -> `-1` in `(0, *[space.floor for space in spaces])`",
        ),
        **_because(
            _SAME_LENGTH,
            "_number: `True` -> `False` in `zip(spaces, wholes, strict=True)`",
            "_number: `True` -> `False` in `zip(stated.source, stated.target, strict=True)`",
            "_number: `True` -> `False` in `zip(stated.target, stated.source, strict=True)`",
        ),
    },
    "safecore/model/outcome.py": {
        "exit: without `not self.released`": "A plan that is not cut off has a way; this is for the type checker.",
    },
    "safecore/model/quantities.py": {
        **_because(
            "It is still beyond any real value or time.",
            "UNREACHED: `1` -> `2` in `1 << 62`",
            "UNREACHED: `62` -> `63` in `1 << 62`",
            "UNREACHED: `62` -> `61` in `1 << 62`",
        ),
        "_alarm: `0` -> `-1` in `Meaning('', weights=tuple(((kind, MICRO) for kind in closes)), detects_at=1, needs_operator_above=0)`": "Only a level above 0 raises an alarm.",
        **_because(
            "A millionth of a per cent of full scale is lost in rounding the threshold.",
            "QUANTITIES: `17600000` -> `17600001` in `Meaning('%', 0, 17600000, _TOXIC, falls_from=20900000)`",
            "QUANTITIES: `17600000` -> `17599999` in `Meaning('%', 0, 17600000, _TOXIC, falls_from=20900000)`",
        ),
    },
    "safecore/release.py": {
        **_because(
            _SAVES_WORK,
            "release: `dict.fromkeys(before.standing) | concerned[zone] if zone in stale else concerned[zone]` -> `dict.fromkeys(before.standing) | concerned[zone]`",
            "release: `if zone in stale or arcs != before.sign_arcs:` -> `if True:`",
            "_is_cut_off: `if key not in self._cuts or certificate not in self._cuts[key][:1]:` -> `if True:`",
        ),
        **_because(
            "The first ranks are overwritten for every space that leads outdoors, and are equal for the rest.",
            "accepts_signs: `0` -> `1` in `[0]`",
            "accepts_signs: `0` -> `-1` in `[0]`",
        ),
    },
}
