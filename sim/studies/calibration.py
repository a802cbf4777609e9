"""Fitting Equation 3's weights to simulated moves by gradient descent (paper 3.6).

The paper does not define its "ideal" cost. Here it is what a move really cost: its time, as metres of
free walking, plus a penalty if the space entered was a hazard or soon became one. Under `paper`
movement the time is the stay in that space; under `flow`, from the middle of one stay to the next.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Final

import numpy as np

from safecore import MILLI, Weights
from safecore.model.parameters import FIRE_PROXIMITY, SPEED_MM_PER_S
from sim.engine import simulate
from sim.movement.automaton import STEP_S
from sim.result import Trace
from sim.scenario.definition import Scenario
from sim.topology import Floats

CLOSE_CALL_S: Final = 30
CLOSE_CALL_COST: Final = 10
STEPS: Final = 5_000


@dataclass(frozen=True, slots=True)
class Moves:
    features: Floats  # A row for each move, with columns in the order of `Weights`.
    ideal: Floats


@dataclass(frozen=True, slots=True)
class Fit:
    weights: Weights
    losses: list[float]  # Before each step.
    seen: list[int]  # For each feature, the moves in which it was not zero. Unseen, a weight stays.


def observe(scenario: Scenario) -> Moves:
    trace = simulate(scenario).trace
    topology = trace.topology
    moves = np.flatnonzero((trace.arc >= 0) & ((trace.leave_s < np.inf) | (trace.space == 0)))
    there, time_s = trace.space[moves], trace.enter_s[moves]
    present = {kind: np.zeros(len(moves)) for kind in ("fire", "smoke", "blocked")}
    near_fire, close_call = np.zeros(len(moves)), np.zeros(len(moves), np.bool_)
    for span in trace.spans:
        reached = set(topology.parts.get(span.place, ()))
        inside, during = np.isin(there, list(reached)), (span.start_s < time_s) & (time_s <= span.end_s)
        present[span.kind][inside & during] = 1
        close_call |= inside & (time_s <= span.end_s) & (span.start_s <= time_s + CLOSE_CALL_S)
        for proximity in FIRE_PROXIMITY if span.kind == "fire" else ():
            reached |= {topology.head[arc] for space in reached for arc in topology.leaving[space]} - {0}
            near_fire = np.maximum(near_fire, (np.isin(there, list(reached)) & during) * proximity / MILLI)
    exit_distance = np.array([0, *(far for graph in topology.site.graphs for far in graph.exit_distance[1:])])
    features = (
        present["fire"],
        present["smoke"],
        _crowding(trace)[moves],
        present["blocked"],
        exit_distance[there] / MILLI,
        near_fire,
        np.array(topology.length_m)[trace.arc[moves]],
        np.ones(len(moves)),
    )
    stay_s = np.where(trace.space > 0, trace.leave_s, trace.enter_s)
    stay_s -= np.where(trace.arc >= 0, trace.enter_s, np.minimum(trace.started_s[trace.who], trace.end_s))
    if scenario.movement == "paper":
        spent_s = np.where(there > 0, stay_s[moves], STEP_S)
    else:
        spent_s = stay_s[moves - 1] * np.where(trace.arc[moves - 1] < 0, 1, 0.5) + stay_s[moves] / 2
    ideal = spent_s * SPEED_MM_PER_S["level"] / MILLI + CLOSE_CALL_COST * close_call
    return Moves(np.column_stack(features), ideal)


def _crowding(trace: Trace) -> Floats:
    """For each stay, how full the space was just before it."""
    wholes = np.array(trace.topology.whole)[trace.space]
    crowding = np.zeros(len(wholes))
    order = np.argsort(wholes, kind="stable")
    for stays in np.split(order, np.flatnonzero(np.diff(wholes[order])) + 1):
        enter_s = trace.enter_s[stays]
        people = np.searchsorted(np.sort(enter_s), enter_s) - np.searchsorted(
            np.sort(trace.leave_s[stays]), enter_s
        )
        crowding[stays] = np.clip(people / trace.topology.full[wholes[stays[0]]], 0, 1)
    return crowding


def descend(observed: Sequence[Moves], start: Weights) -> Fit:
    """Minimise the mean squared error, keeping every weight at zero or above."""
    features = np.concatenate([moves.features for moves in observed])
    ideal = np.concatenate([moves.ideal for moves in observed])
    if not len(ideal):
        return Fit(start, [0.0], [0] * features.shape[1])
    gram, target = features.T @ features / len(ideal), features.T @ ideal / len(ideal)
    # With each feature scaled to unit size, a rate of one over their number cannot diverge.
    rate = np.divide(1 / len(gram), gram.diagonal(), np.zeros(len(gram)), where=gram.diagonal() > 0)
    weights, mean_square = np.array(astuple(start)) / MILLI, np.mean(ideal**2)
    losses = []
    for _ in range(STEPS):
        losses.append(round(float(weights @ gram @ weights - 2 * weights @ target + mean_square), 6))
        weights = np.maximum(weights - rate * (gram @ weights - target), 0)
    fitted = Weights(*(weights * MILLI).round().astype(int).tolist())
    return Fit(fitted, losses, np.count_nonzero(features, axis=0).tolist())
