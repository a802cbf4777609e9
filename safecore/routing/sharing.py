"""Sharing out new plans among people who stand together, so that as few as possible change exit."""

from collections.abc import Mapping, Sequence

from safecore.model.outcome import Decision, Plan


def share_out(plans: Sequence[Plan], standing: Mapping[str, Decision]) -> list[Plan]:
    """The same plans in the same order of people. Any plan fits anyone in its space with the same needs."""
    together: dict[tuple[str, bool], list[Plan]] = {}
    for plan in plans:
        if plan.occupant.tracked:
            together.setdefault((plan.position, plan.occupant.step_free), []).append(plan)
    shared: dict[str, Plan] = {}
    for group in together.values():
        by_exit: dict[str | None, list[Plan]] = {}
        for plan in reversed(group):
            by_exit.setdefault(plan.exit, []).append(plan)
        if len(by_exit) == 1:
            continue
        changing = []
        for occupant in (plan.occupant for plan in group):
            old = standing.get(occupant.id)
            if old and (same_exit := by_exit.get(old.plan.exit)):
                shared[occupant.id] = same_exit.pop().given_to(occupant)
            else:
                changing.append(occupant)
        spare = {plan.occupant.id for unclaimed in by_exit.values() for plan in unclaimed}
        for occupant, plan in zip(
            changing, (plan for plan in group if plan.occupant.id in spare), strict=True
        ):
            shared[occupant.id] = plan.given_to(occupant)
    return [shared.get(plan.occupant.id, plan) for plan in plans]
