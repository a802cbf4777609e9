"""A state as JSON text, and back. Equal states give equal text.

The text names the fields of each kind of record once. A field that it lacks takes its default, and one
that the record no longer has is dropped.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import Any, Final, get_args, get_type_hints

from safecore.cycle import State, start
from safecore.guidance.guide import Memory
from safecore.hazards.exclusion import world_of
from safecore.model.building import Building
from safecore.model.errors import InputError
from safecore.model.graph import Graph, Site
from safecore.model.outcome import Advice, CutOff
from safecore.model.policy import Policy
from safecore.release import Inspector

_FORMAT: Final = 2
_GIVEN_AGAIN: Final = ("site", "policy", "thresholds", "worlds")
_STORED: Final = tuple(field.name for field in fields(State) if field.name not in _GIVEN_AGAIN)
_FIELDS_OF_FORMAT_1: Final = MappingProxyType(
    {
        "State": "time_ms standby fusion zones positions rescues last_id left_ms",
        "Conditions": "fire smoke blocked closed warning unknown reopened monitored",
        "Crowd": "tracked counted observed projected tick",
        "CutOff": "spaces in_the_way access_point hazards_between",
        "Decision": "id time_ms plan reason standby changed",
        "Fusion": "conditions sensors covers sensors_at latest heard_ms failed isolated headcounts latches "
        "unsettled next_ms recovered_ms flickering",
        "Latch": "level above calm_ms",
        "Occupant": "id step_free mobility tracked",
        "Plan": "occupant position released graph ranked cut_off warning unknown unmonitored reopened fault",
        "Position": "occupant space time_ms",
        "Reading": "time_ms sensor value raw late",
        "RescueNotice": "occupant decision_id position position_age_ms duration_ms refuge access_point "
        "hazards_between standby",
        "Rescues": "since_ms notified due_ms",
        "Route": "position arcs start",
        "Score": "risk divisor cost",
        "Sensor": "id quantity places unit",
        "Zone": "world crowd values planned sign_arcs spaces standing diverted peak",
    }
)


def dump_state(state: State) -> str:
    """Everything but the building and the policy, which `load_state` is given again.

    >>> from safecore import Observation, step, untracked_positions
    >>> from safecore.sample import FIVE_ROOMS
    >>> state, _ = step(start(FIVE_ROOMS), Observation(0, positions=untracked_positions(FIVE_ROOMS)))
    >>> load_state(FIVE_ROOMS, state.policy, dump_state(state)) == state
    True
    """
    certificates: dict[tuple[str, ...], int] = {}  # Many plans share one, and it can be long.
    names = {"State": _STORED}

    def encode(value: Any) -> Any:
        """Called for whatever JSON has no form for. Tuples become its lists; all else is a tagged object."""
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        if isinstance(value, Graph):  # It follows from the building.
            return {"Graph": [value.zone]}
        kind = type(value).__name__
        parts = [_pairs(getattr(value, name)) for name in names.setdefault(kind, value.__match_args__)]
        if isinstance(value, CutOff):
            parts[0] = certificates.setdefault(value.spaces, len(certificates))
        return {kind: parts}

    compact = partial(json.dumps, default=encode, separators=(",", ":"), check_circular=False)
    stored = compact([_pairs(getattr(state, name)) for name in _STORED])
    layout = compact({kind: " ".join(names[kind]) for kind in sorted(names)})
    return (
        f'{{"format":{_FORMAT},"fields":{layout},"state":{stored},"cut_off":{compact(list(certificates))}}}'
    )


def _pairs(value: Any) -> Any:
    """A map as sorted pairs, since JSON would turn its keys into text."""
    return {"map": [(key, _pairs(value[key])) for key in sorted(value)]} if type(value) is dict else value


def load_state(building: Building | Site, policy: Policy, text: str) -> State:
    """The state that `dump_state` wrote, in this release or an earlier one. All advice is checked again."""
    empty = start(building, policy)
    try:
        state = _load(empty, json.loads(text))
        _check_advice(state)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"this is not a saved state of {empty.site.building.name!r}: {error}") from error
    return state


def _records_in_a_state() -> Mapping[str, Any]:
    records: dict[str, Any] = {}
    pending = [hint for name, hint in get_type_hints(State).items() if name in _STORED]
    for hint in pending:
        pending += get_args(hint)
        if (
            isinstance(hint, type)
            and is_dataclass(hint)
            and hint is not Graph
            and hint not in records.values()
        ):
            if records.setdefault(hint.__name__, hint) is not hint:
                raise TypeError(f"a state holds two kinds of record called {hint.__name__}")
            pending += get_type_hints(hint).values()
    return records


def _load(empty: State, document: Any) -> State:
    if document["format"] not in (1, _FORMAT):
        raise InputError(f"its format is {document['format']}, and this release reads 1 to {_FORMAT}")
    layout = _FIELDS_OF_FORMAT_1 if document["format"] == 1 else document["fields"]
    names = {kind: tuple(text.split()) for kind, text in layout.items()}
    graphs, records = empty.site.graphs, _records_in_a_state()
    certificates = [tuple(spaces) for spaces in document["cut_off"]]
    advice_in_zones: list[Advice] = []  # Format 1 kept it there.

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple([decode(part) if isinstance(part, list | dict) else part for part in value])
        if not isinstance(value, dict):
            return value
        ((kind, encoded),) = value.items()
        parts = decode(encoded)
        if kind in ("set", "map"):
            return frozenset(parts) if kind == "set" else dict(parts)
        if kind == "Graph":
            return graphs[parts[0]]
        if kind == "CutOff":
            parts = (certificates[parts[0]], *parts[1:])
        if (record := records.get(kind)) is None:  # It belongs to a field that is dropped.
            return None
        if names[kind] == record.__match_args__:
            return record(*parts)
        saved = dict(zip(names[kind], parts, strict=True))
        if kind == "Zone" and document["format"] == 1:
            advice_in_zones.append(Advice(saved["standing"], saved["sign_arcs"]))
        return record(**{name: saved[name] for name in record.__match_args__ if name in saved})

    saved = dict(zip(names["State"], decode(document["state"]), strict=True))
    if document["format"] == 1:
        saved |= {
            "advice": tuple(advice_in_zones),
            "guidance": Memory(zones=saved["zones"], rescues=saved["rescues"]),
        }
    state = replace(empty, **{name: saved[name] for name in _STORED if name in saved})
    return replace(state, worlds=tuple(world_of(graph, state.conditions) for graph in graphs))


def _check_advice(state: State) -> None:
    inspectors = list(map(Inspector, state.site.graphs, state.worlds))
    if sum(len(advice.standing) for advice in state.advice) != len(state.positions):
        raise InputError("its decisions are not those of the people indoors")
    for name, position in state.positions.items():
        zone, space = state.site.locate(position.space)
        if not inspectors[zone].accepts(state.advice[zone].standing[name].plan, position.occupant, space):
            raise InputError(f"the gate refuses the saved route of {name!r}")
    for inspector, advice in zip(inspectors, state.advice, strict=True):
        if state.time_ms is not None and not inspector.accepts_signs(advice.sign_arcs):
            raise InputError("the gate refuses the saved signs")
