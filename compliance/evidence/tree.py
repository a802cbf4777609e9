"""The claims, drawn as a tree."""

from textwrap import wrap
from typing import Final

from buildings.drawing import svg
from compliance.document import Status
from compliance.document.blocks import SYMBOLS
from compliance.evidence.claims import ASSUMPTIONS, TOP
from compliance.evidence.findings import CLAIMS, Findings

_COLOURS: Final[dict[Status, tuple[str, str]]] = {
    "pass": ("#17693a", "#eef7f0"),
    "fail": ("#b3261e", "#fdeeec"),
    "caution": ("#8a5a00", "#fff6e0"),
    "open": ("#555555", "#f3f3f3"),
}
_WIDTH: Final = 760
_LINE: Final = 16
_CLAIM_WIDTH: Final = 390
_LEAF_WIDTH: Final = 56
_LEAVES_IN_A_ROW: Final = 5
_LEAF_ROW: Final = 32


def claim_tree(findings: Findings) -> str:
    parts: list[str] = []

    def box(x: int, y: int, width: int, status: Status, text: str) -> int:
        lines = wrap(f"{SYMBOLS[status]} {text}", max(width // 7, 9))
        (ink, fill), height = _COLOURS[status], _LINE * len(lines) + 12
        look = {"fill": fill, "stroke": ink, "stroke_dasharray": "4 3" if status == "open" else "none"}
        parts.append(svg.element("rect", x=x, y=y, width=width, height=height, rx=4, **look))
        parts.extend(svg.text((x + 7, y + 18 + _LINE * n), line, 12) for n, line in enumerate(lines))
        return height

    every = (name for claim in CLAIMS for name in claim.requirements)
    trunk = 1 + box(1, 1, _WIDTH - 2, findings.of_requirements(every), f"C0. {TOP}")
    y, branches = trunk + 12, []
    for claim in CLAIMS:
        height = box(
            36, y, _CLAIM_WIDTH, findings.of_requirements(claim.requirements), f"{claim.id}. {claim.text}"
        )
        middle = y + height // 2
        branches.append(f"M18 {trunk}V{middle}H36")
        for number, requirement in enumerate(claim.requirements):
            row, column = divmod(number, _LEAVES_IN_A_ROW)
            x, level = 36 + _CLAIM_WIDTH + column * (8 + _LEAF_WIDTH), middle + row * _LEAF_ROW
            branches.append(f"M{x + 4} {middle}V{level}h4" if row and not column else f"M{x} {level}h8")
            box(x + 8, level - 14, _LEAF_WIDTH, findings.of_requirement(requirement), requirement)
        y = max(y + height, level + 14) + 10
    assumed = f"A1 to A{len(ASSUMPTIONS)}. The assumptions hold. This pack does not establish them."
    branches.append(f"M18 {trunk}V{y + 14}H36")
    y += box(36, y, _WIDTH - 37, "open", assumed) + 2
    lines = svg.element("path", d="".join(branches), fill="none", stroke="#777777")
    return svg.picture((_WIDTH, y), [lines, *parts], aria_label="The claims")
