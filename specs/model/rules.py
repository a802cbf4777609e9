"""What a safe route is, by name and straight from the building. It shares no logic with the core."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from safecore import OUTDOORS, Building, Link, Plan, Position, Sign, State
from specs.model.counterexample import require, same


class Rules:
    """One building, with fire, smoke or a blockage in the named wholes and links."""

    def __init__(self, building: Building, hazards: Iterable[str]) -> None:
        self.building, self.hazards = building, frozenset(hazards)
        self.spaces = {space.id: space for space in building.walkable_spaces()}
        listed = {space.id: space for space in building.spaces}
        described = {name: (s, listed.get(s.whole, s)) for name, s in self.spaces.items()}
        self.lifts = {name for name, pair in described.items() if any(s.kind == "lift" for s in pair)}
        self.excluded = self.lifts | {
            name for name, pair in described.items() if any(s.excluded for s in pair)
        }
        self.unsafe = self.excluded | {name for name, s in self.spaces.items() if s.whole in self.hazards}

    def moves(self, here: str, step_free: bool) -> Iterator[tuple[str, str]]:
        """Each link that may be taken from a space, and where it leads."""
        for link in self.building.links:
            if here == link.source or (here == link.target and not link.one_way):
                there = link.target if here == link.source else link.source
                if here != OUTDOORS and self._may_take(link, here, there, step_free):
                    yield link.id, there

    def _may_take(self, link: Link, here: str, there: str, step_free: bool) -> bool:
        changes_floor = there != OUTDOORS and self.spaces[here].floor != self.spaces[there].floor
        has_steps = link.kind == "stair" or (changes_floor and link.kind != "ramp")
        is_lift_ride = link.kind == "lift" or (here in self.lifts and changes_floor)
        if link.locked or link.id in self.hazards or is_lift_ride or (step_free and has_steps):
            return False
        if there not in self.unsafe:
            return True
        same_whole = self.spaces[here].whole == self.spaces[there].whole
        return here in self.unsafe and same_whole and there not in self.excluded

    def reachable(self, position: str, step_free: bool) -> list[str]:
        found = [position]
        for here in found:
            found += {there: None for _, there in self.moves(here, step_free) if there not in found}
        return found

    def can_get_out(self, position: str, step_free: bool) -> bool:
        return OUTDOORS in self.reachable(position, step_free)

    def safe_path(self, position: str, links: Iterable[str], step_free: bool) -> tuple[str, ...]:
        """The safe spaces of a walk; empty if the walk is forbidden or reaches no safe space."""
        walk = [position]
        for link in links:
            moves = dict(self.moves(walk[-1], step_free))
            if link not in moves:
                return ()
            walk.append(moves[link])
        return tuple(space for space in walk if space not in self.unsafe)

    def check_advice(self, state: State, people: Mapping[str, Position]) -> None:
        """Everyone indoors has a plan of their own, which keeps the rules."""
        standing = state.standing()
        same("those with a standing decision", standing.keys(), people.keys())
        for name, decision in standing.items():
            same(f"whom {name}'s plan is for", decision.plan.occupant, people[name].occupant)
            self.check_plan(decision.plan, people[name].space)

    def check_plan(self, plan: Plan, now_in: str) -> None:
        """The plan is safe, applies where its occupant is now, and is a route if there is any."""
        who, step_free = f"{plan.occupant.id} in {now_in!r}", plan.occupant.step_free
        if plan.released:
            told = f"{who} is sent through {', '.join(plan.links) or 'no link'} to {', '.join(plan.path)}"
            require(self.unsafe.isdisjoint(plan.path), f"{told}, which holds a hazard")
            path = self.safe_path(plan.position, plan.links, step_free)
            require(path and path == plan.path, f"{told}, which is not a safe walk from {plan.position!r}")
            walk = plan.graph.spaces_along(plan.released.position, plan.released.arcs)
            require(now_in in walk, f"{told}, which does not pass where they are")
        else:
            same(f"the path of {who}", plan.path, ())
        within_reach = set(self.reachable(now_in, step_free)) - self.unsafe
        if plan.cut_off is None:
            require(plan.route[-1:] == (OUTDOORS,), f"the route of {who} does not end outdoors")
            return
        require(OUTDOORS not in within_reach, f"{who} is told that there is no route, but there is one")
        require(now_in in plan.cut_off.spaces, f"{who} is not among the cut-off spaces")
        if plan.released:
            require(
                plan.refuge in within_reach,
                f"{who} is given the refuge {plan.refuge!r}, which is out of reach",
            )

    @staticmethod
    def check_choice(plan: Plan) -> None:
        """What only sound guidance does: the route is the first candidate, and a refuge means shelter."""
        who = plan.occupant.id
        same(f"whether {who} is told to wait", plan.shelter, plan.refuge is not None)
        if plan.fault is None and plan.cut_off is None:
            scores = [(Fraction(c.score.risk, c.score.divisor), c.score.cost) for c in plan.candidates]
            same(f"the TWO_TIER order for {who}", scores, sorted(scores))
            same(f"the links for {who}", plan.links, plan.candidates[0].links)

    def check_signs(self, signs: Iterable[Sign]) -> None:
        by_space = {sign.space: sign for sign in signs}
        same("the spaces with a sign", by_space.keys(), self.spaces.keys())
        for start, sign in by_space.items():
            if sign.link is None:
                require(not self.can_get_out(start, False), f"the sign in {start!r} hides a safe way out")
                continue
            walk = [start]
            while walk[-1] != OUTDOORS:
                sign = by_space[walk[-1]]
                allowed = (sign.link, sign.toward) in list(self.moves(sign.space, False))
                require(
                    allowed, f"the sign in {sign.space!r} points through {sign.link!r}, which is not safe"
                )
                require(sign.toward not in walk, f"the signs from {start!r} go round in a loop")
                walk.append(str(sign.toward))
