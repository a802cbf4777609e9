"""Bugs to plant in the twins, one at a time. The prover must reject each."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Final

from specs.prover.erasure import imported_twins


@dataclass(frozen=True, slots=True)
class Bug:
    twin: str
    what: str
    right: str  # The first place where the twin says this is changed.
    wrong: str
    caught_in: str  # The one function that is verified again.
    always: bool = False  # Planted in every run, not only with mutation testing.

    def plant(self, root: Path) -> Path:
        """A copy of the twin with the bug. If `right` is gone, the copy verifies and the check fails."""
        text = (root / f"specs/twins/{self.twin}.py").read_text("utf-8")
        path = Path(mkdtemp(dir=root)) / f"{self.twin}.py"
        for imported in imported_twins(root, self.twin):
            shutil.copy(root / f"specs/twins/{imported}.py", path.parent)
        path.write_text(text.replace(self.right, self.wrong, 1), "utf-8")
        return path


BUGS: Final = (
    Bug(
        "gate",
        "smoke is ignored after the first safe space",
        "or world.smoke[here]",
        "",
        "release_path",
        True,
    ),
    Bug(
        "gate",
        "fire is ignored at step 1,000 only",
        "or world.fire[here]",
        "or (world.fire[here] and taken != 1000)",
        "release_path",
    ),
    Bug(
        "gate",
        "a route may stop short",
        "if here != goal:",
        "if here != goal and taken == 0:",
        "release_path",
    ),
    Bug(
        "gate",
        "long safe routes are refused",
        "if here != goal:",
        "if here != goal or length > 500:",
        "release_path",
    ),
    Bug(
        "gate",
        "stairs are offered to someone who needs none",
        "if world.shut[arc] or (step_free and world.steps[arc]):",
        "if world.shut[arc]:",
        "_may_take",
    ),
    Bug(
        "gate",
        "the escape may cross another burning room",
        "and world.whole[here] == world.whole[there]",
        "",
        "_may_take",
    ),
    Bug(
        "gate",
        "the mask leaves out blocked spaces",
        "world.smoke[space] or world.blocked[space] or world.excluded[space])\n\n",
        "world.smoke[space] or world.excluded[space])\n\n",
        "_is_open",
    ),
    Bug("gate", "outdoors may be called cut off", " or trapped[0]:", ":", "release_cut"),
    Bug(
        "gate",
        "the first arc may leave the cut",
        "    arc = 0\n",
        "    arc = min(1, len(world.tail))\n",
        "release_cut",
    ),
    Bug(
        "gate",
        "signs may go round in a loop",
        "rank[there] >= rank[space]",
        "rank[there] > rank[space]",
        "release_signs",
    ),
    Bug("gate", "a loop never ends", "        arc += 1\n", "        arc += 0\n", "release_cut"),
    Bug(
        "gate",
        "a theorem is made vacuous",
        "if cut is not None and is_cut_off(cut, position):",
        "if cut is not None and is_cut_off(cut, position) and position == 0:",
        "theorem_no_route_means_none_exists",
    ),
    Bug(
        "latch",
        "a reading exactly at the threshold is missed",
        "if risk >= on:",
        "if risk > on:",
        "advance",
        True,
    ),
    Bug(
        "latch",
        "a missing reading keeps the hold running",
        "latch.above, -1)",
        "latch.above, latch.calm_ms)",
        "advance",
    ),
    Bug(
        "latch",
        "the hold is a millisecond short",
        "if latch.calm_ms < hold_ms or",
        "if latch.calm_ms + 1 < hold_ms or",
        "settle",
    ),
    Bug(
        "latch",
        "a sensor above the off threshold is overruled",
        "if latches[index].above or (",
        "if (",
        "may_clear",
    ),
    Bug(
        "latch",
        "the risk score is not capped",
        "min(hazards + passable, 1000)",
        "hazards + passable",
        "theorem_risk_stays_in_range",
    ),
    Bug("hold", "an alarm clears by itself", "(hold.manual or not cleared)", "not cleared", "review", True),
    Bug(
        "hold",
        "a reading from before the fire helps to clear it",
        "hold.above_ms:\n        return hold\n",
        "-1:\n        return hold\n",
        "take_level",
    ),
    Bug(
        "hold",
        "an operator overrules a working sensor",
        "    lifted = hold.lifted or isolated or _is_calm(hold)",
        "    lifted = True",
        "take_action",
    ),
    Bug(
        "promise",
        "a one-way link may be taken backwards",
        " or stated.one_way[link])",
        ")",
        "lemma_arc",
        True,
    ),
    Bug(
        "promise",
        "a locked link is open",
        "closed.links[link] or stated.locked[link] or",
        "closed.links[link] or",
        "lemma_arc",
    ),
    Bug(
        "promise",
        "a closed space may be open to the gate",
        "and closed.spaces[space] == (world.fire[space] or",
        "and closed.spaces[space] == (closed.spaces[space] or",
        "theorem_advice_avoids_what_is_held",
    ),
    Bug(
        "promise",
        "someone off their route keeps it",
        "        if taken == len(way.arcs):\n            return -1",
        "        if taken == len(way.arcs):\n            return 0",
        "links_behind",
    ),
    Bug(
        "two_tier",
        "a tie goes to the last",
        "not no_worse(scores[best], scores[index]):",
        "no_worse(scores[index], scores[best]):",
        "choose",
        True,
    ),
    Bug(
        "two_tier",
        "the dearer of two equal risks is chosen",
        "first.cost <= second.cost",
        "first.cost >= second.cost",
        "theorem_choice_is_minimal",
    ),
    Bug(
        "two_tier",
        "the last candidate is never looked at",
        "while index < len(scores):",
        "while index < len(scores) - 1:",
        "choose",
    ),
)
