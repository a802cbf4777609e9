"""A state as JSON text, and back. Equal states give equal text.

The text names the fields of each kind of record once. A field that it lacks takes its default, and one
that the record no longer has is dropped.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any, Final, get_args, get_type_hints

from safecore.cycle import State, checked_world, start
from safecore.format_1 import FIELDS, upgrade
from safecore.hazards.coverage import Coverage, coverage_of
from safecore.hazards.ledger import confirm
from safecore.model.building import Building
from safecore.model.errors import GateError, InputError
from safecore.model.graph import Graph, Site
from safecore.model.outcome import CutOff
from safecore.model.policy import Policy
from safecore.release import Inspector

_FORMAT: Final = 2
_GIVEN_AGAIN: Final = ("site", "policy", "thresholds", "worlds")
_STORED: Final = tuple(field.name for field in fields(State) if field.name not in _GIVEN_AGAIN)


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
        if isinstance(value, Coverage):  # It follows from the sensor and the policy.
            return {"Coverage": [value.sensor]}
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
    with _refusing(empty):
        state = _load(empty, json.loads(text), _STORED)
        if state.time_ms is None:
            return state
        confirm(state.ledger, state.conditions, policy.hold_ms)
        worlds = tuple(checked_world(graph, state.conditions, []) for graph in state.site.graphs)
        _check_advice(state := replace(state, worlds=worlds))
        return state


def load_facts(building: Building | Site, text: str) -> State:
    """Only the time, standby, fusion and positions of a saved state, unchecked. Do not step it."""
    empty = start(building)
    with _refusing(empty):
        return _load(empty, json.loads(text), ("time_ms", "standby", "fusion", "positions"))


@contextmanager
def _refusing(empty: State) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, GateError) as error:
        raise InputError(f"this is not a saved state of {empty.site.building.name!r}: {error}") from error


def records_in_a_state() -> list[Any]:
    """The text knows each by its name alone, so no two may share one."""
    records: list[Any] = []
    pending = [hint for name, hint in get_type_hints(State).items() if name in _STORED]
    for hint in pending:
        pending += get_args(hint)
        if isinstance(hint, type) and is_dataclass(hint) and hint not in (Graph, *records):
            records.append(hint)
            pending += get_type_hints(hint).values()
    return records


def _load(empty: State, document: Any, wanted: tuple[str, ...]) -> State:
    if document["format"] not in (1, _FORMAT):
        raise InputError(f"its format is {document['format']}, and this release reads 1 to {_FORMAT}")
    layout = FIELDS if document["format"] == 1 else document["fields"]
    names = {kind: tuple(text.split()) for kind, text in layout.items()}
    graphs, records = empty.site.graphs, {record.__name__: record for record in records_in_a_state()}
    certificates = [tuple(spaces) for spaces in document["cut_off"]]
    reshaped: list[dict[str, Any]] = []  # The fusion and then the zones, with the fields that they had.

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
        if kind == "Coverage":
            return coverage_of(parts[0], empty.site, empty.policy, empty.thresholds)
        if kind == "CutOff":
            parts = (certificates[parts[0]], *parts[1:])
        if (record := records.get(kind)) is None:  # It belongs to a field that is dropped.
            return None
        if names[kind] == record.__match_args__:
            return record(*parts)
        saved = dict(zip(names[kind], parts, strict=True))
        if kind in ("Zone", "Fusion"):
            reshaped.append(saved)
        return record(**{name: saved[name] for name in record.__match_args__ if name in saved})

    upgrading = document["format"] == 1 and wanted == _STORED
    encoded = zip(names["State"], document["state"], strict=True)
    saved = {name: decode(value) for name, value in encoded if upgrading or name in wanted}
    state = replace(empty, **{name: saved[name] for name in wanted if name in saved})
    return upgrade(state, saved, *reshaped) if upgrading else state


def _check_advice(state: State) -> None:
    inspectors = list(map(Inspector, state.site.graphs, state.worlds))
    if sum(len(advice.standing) for advice in state.advice) != len(state.positions):
        raise InputError("its decisions are not those of the people indoors")
    for name, position in state.positions.items():
        zone, space = state.site.locate(position.space)
        if not inspectors[zone].accepts(state.advice[zone].standing[name].plan, position.occupant, space):
            raise InputError(f"the gate refuses the saved route of {name!r}")
    for inspector, advice in zip(inspectors, state.advice, strict=True):
        if not inspector.accepts_signs(advice.sign_arcs):
            raise InputError("the gate refuses the saved signs")
