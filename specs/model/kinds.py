"""Advice that is safe and yet bad: it turns to and fro, or it leaves a hazard by its worst part."""

from itertools import groupby

from safecore import OUTDOORS, State
from specs.model.counterexample import require
from specs.model.rules import Rules


def directions(state: State) -> dict[str, str | None]:
    """Where each sign points, and the exit that each occupant is sent to."""
    exits = {f"the route of {name}": decision.plan.exit for name, decision in state.standing().items()}
    return exits | {f"the sign in {sign.space!r}": sign.link for sign in state.signs()}


def check_steady(cycles: list[dict[str, str | None]]) -> None:
    """While an input swings, other things may turn advice away and back, but not away again."""
    for what in cycles[0]:
        turns = [direction for direction, _ in groupby(cycle[what] for cycle in cycles)]
        require(len(turns) - len(set(turns)) < 2, f"{what} turns to and fro: {turns}")


def check_least_exposure(state: State, rules: Rules, hot: str) -> None:
    """No route or sign leads into the one burning part of a whole if there is a way out that does not."""

    def has_another_way(position: str, step_free: bool) -> bool:
        found = [position]
        for here in found:
            found += {there: None for _, there in rules.moves(here, step_free) if there not in (*found, hot)}
        return OUTDOORS in found

    for name, decision in state.standing().items():
        plan, here = decision.plan, state.positions[name].space
        if hot in plan.crossed[1:] and here == plan.position:
            require(not has_another_way(here, plan.occupant.step_free), f"{name} is sent through {hot!r}")
    for sign in state.signs():
        if sign.toward == hot:
            require(not has_another_way(sign.space, False), f"the sign in {sign.space!r} points to {hot!r}")
