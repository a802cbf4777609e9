"""A state as JSON text, and back. Equal states give equal text."""

import json
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, Final

from safecore.cycle import State, start
from safecore.guidance.rescue import Rescues
from safecore.guidance.zone import Zone
from safecore.hazards.exclusion import world_of
from safecore.hazards.fusion import Fusion
from safecore.model.building import Building
from safecore.model.errors import InputError
from safecore.model.graph import Graph, Site
from safecore.model.observation import Occupant, Position, Reading, Sensor
from safecore.model.outcome import Conditions, CutOff, Decision, Plan, RescueNotice
from safecore.model.policy import Policy
from safecore.proved.gate import Route, World, release_path, release_route
from safecore.proved.latch import Latch
from safecore.proved.two_tier import Score
from safecore.routing.crowd import Crowd

_STORED: Final = ("time_ms", "standby", "fusion", "zones", "positions", "rescues", "last_id", "left_ms")
_RECORDS: Final = MappingProxyType(
    {
        kind.__name__: kind
        for kind in (
            *(Conditions, Crowd, CutOff, Decision, Fusion, Latch, Occupant, Plan, Position),
            *(Reading, RescueNotice, Rescues, Score, Sensor, Zone),
        )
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

    def encode(value: Any) -> Any:
        """Called for whatever JSON has no form for. Tuples become its lists; all else is a tagged object."""
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        if isinstance(value, Graph | World):  # Both follow from the building and the conditions.
            return {"Graph": [value.zone]} if isinstance(value, Graph) else None
        parts = [_pairs(getattr(value, name)) for name in value.__match_args__]
        if isinstance(value, CutOff):
            parts[0] = certificates.setdefault(value.spaces, len(certificates))
        return {type(value).__name__: parts}

    compact = partial(json.dumps, default=encode, separators=(",", ":"), check_circular=False)
    stored = compact([_pairs(getattr(state, name)) for name in _STORED])
    return f'{{"format":1,"state":{stored},"cut_off":{compact(list(certificates))}}}'


def _pairs(value: Any) -> Any:
    """A map as sorted pairs, since JSON would turn its keys into text."""
    return {"map": [(key, _pairs(value[key])) for key in sorted(value)]} if type(value) is dict else value


def load_state(building: Building | Site, policy: Policy, text: str) -> State:
    """The state that `dump_state` wrote. Every standing route goes through the gate again."""
    empty = start(building, policy)
    try:
        return _load(empty, json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"this is not a saved state of {empty.site.building.name!r}: {error}") from error


def _load(empty: State, document: Any) -> State:
    if document["format"] != 1:
        raise InputError(f"its format is {document['format']}, and this release reads 1")
    graphs = empty.site.graphs
    certificates = [tuple(spaces) for spaces in document["cut_off"]]
    worlds: list[World] = []

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple([decode(part) if isinstance(part, list | dict) else part for part in value])
        if not isinstance(value, dict):
            return value
        ((kind, encoded),) = value.items()
        parts = decode(encoded)
        if kind == Route.__name__:
            return parts
        if kind == "set":
            return frozenset(parts)
        if kind == "map":
            return dict(parts)
        if kind == "Graph":
            return graphs[parts[0]]
        if kind == "CutOff":
            parts = (certificates[parts[0]], *parts[1:])
        record = _RECORDS[kind](*parts)
        return _regate(record, parts[2], worlds[record.graph.zone]) if isinstance(record, Plan) else record

    stored = dict(zip(_STORED, document["state"], strict=True))
    fusion = decode(stored.pop("fusion"))
    worlds += [world_of(graph, fusion.conditions) for graph in graphs]
    state = replace(empty, fusion=fusion, **{name: decode(value) for name, value in stored.items()})
    zones = tuple(replace(zone, world=world) for zone, world in zip(state.zones, worlds, strict=True))
    return replace(state, zones=zones)


def _regate(plan: Plan, saved: tuple[int, tuple[int, ...], int] | None, world: World) -> Plan:
    if saved is None:
        return plan
    position, arcs, _ = saved
    if plan.cut_off:
        released = release_path(
            world, plan.occupant.step_free, position, arcs, world.head[arcs[-1]] if arcs else position
        )
    else:
        released = release_route(world, plan.occupant.step_free, position, arcs)
    if released is None or plan.graph.ids[position] != plan.position:
        raise InputError(f"the gate refuses the saved route of {plan.occupant.id!r}")
    return replace(plan, released=released)
