"""Candidates in TWO_TIER order (Equation 6)."""

from collections.abc import Iterable

from safecore.model.errors import InputError
from safecore.model.outcome import Candidate
from safecore.proved.two_tier import Score, choose, no_worse


def sort_two_tier(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    """Order by risk level, then by total cost; equals keep their order. The first is the proved choice.

    >>> from safecore import Occupant, Position, exclude_hazards, plan_routes
    >>> from safecore.sample import FIVE_ROOMS
    >>> exclusions = exclude_hazards(FIVE_ROOMS, warning=["hall"])
    >>> (plan,) = plan_routes(exclusions, [Position(Occupant("P1"), "office")])
    >>> [(c.exit, c.score.risk) for c in sort_two_tier(reversed(plan.candidates))]
    [('back', 0), ('front', 250)]
    """
    given = tuple(candidates)
    if not given:
        return ()
    return tuple([given[index] for index in two_tier_order(tuple([each.score for each in given]))])


def two_tier_order(scores: tuple[Score, ...]) -> list[int]:
    """The indexes of the scores, best first."""
    best = choose(scores)
    if best < 0:
        raise InputError("a candidate's score has a divisor that is not positive")
    order = [best]
    # The search gives them nearly in order, which is where insertion is quickest.
    for other, score in enumerate(scores):
        if other != best:
            index = len(order)
            while index > 1 and not no_worse(scores[order[index - 1]], score):
                index -= 1
            order.insert(index, other)
    return order
