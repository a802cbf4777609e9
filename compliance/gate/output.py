"""The gate's result for a terminal, a pull request, a CI server and a program."""

import re
from collections.abc import Iterator
from dataclasses import fields
from itertools import groupby
from textwrap import wrap
from typing import Final

from compliance.gate.checks import GateCheck, GateResult, Status

_MARKS: Final[dict[Status, str]] = {"pass": "✅", "fail": "❌", "not assessable": "❔", "note": "ℹ️"}
_LINES_SHOWN: Final[dict[Status, int]] = {"pass": 5, "fail": 40, "not assessable": 5, "note": 5}
_WIDTH: Final = 110
_LONGEST_LINE: Final = 2_000
# A line break in a name could pass for a line of the gate's own, or for a command to the CI server.
_UNPRINTABLE: Final = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKUP: Final = re.compile(r"[\\`*_\[\]<>|~&#$@!]|(?<=www)\.|:(?=\S)|^[-+=]|(?<=\d)[.)](?= )")


def _line(text: str) -> str:
    text = text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "..."
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _shown(check: GateCheck, times: int = 1) -> list[str]:
    most = _LINES_SHOWN[check.status] * times
    rest = len(check.details) - most
    return [*check.details[:most], *([f"and {rest:,} more (--json has them all)"] if rest > 0 else [])]


def _wrapped(lead: str, text: str, indent: int) -> list[str]:
    # A CI server obeys a line that starts with `::`, so the space before one is not a place to break.
    words = _line(text).replace(" ::", "\N{NO-BREAK SPACE}::")
    return wrap(
        words,
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def to_text(result: GateResult) -> Iterator[str]:
    yield _line(f"Gate for {result.subject}")
    for group, checks in groupby(result.checks, lambda check: check.group):
        yield ""
        yield _line(group[0].upper() + group[1:])
        for check in checks:
            word = "NOT ASSESSABLE" if check.status == "not assessable" else check.status.upper()
            yield from _wrapped(f"  {word}  ", f"{check.name}. {check.summary}", 8)
            for detail in _shown(check):
                yield from _wrapped("        - ", detail, 10)
    yield ""
    yield from _wrapped("", result.headline, 0)


def to_markdown(result: GateResult) -> str:
    def text(words: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", _line(words))

    lines = [f"## {_MARKS['pass' if result.passed else 'fail']} safecore gate: {text(result.subject)}", ""]
    lines += [text(result.headline), ""]
    for check in filter(result.fails, result.checks):
        lines += [
            f"### {_MARKS['fail']} {text(check.name)} ({text(check.group)})",
            "",
            text(check.summary),
            "",
        ]
        lines += [*(f"- {text(detail)}" for detail in _shown(check)), ""]
    lines += ["### Every check", "", "| Result | Group | Check | Finding |", "|---|---|---|---|"]
    for check in result.checks:
        cells = (
            f"{_MARKS[check.status]} {check.status}",
            *map(text, (check.group, check.name, check.summary)),
        )
        lines.append(f"| {' | '.join(cells)} |")
    for check in result.checks:
        if check.details and not result.fails(check):
            lines += ["", "<details><summary>", "", f"{text(check.name)} ({text(check.group)})", ""]
            lines += [
                "</summary>",
                "",
                *(f"- {text(detail)}" for detail in _shown(check, 4)),
                "",
                "</details>",
            ]
    return "\n".join(lines) + "\n"


def to_junit(result: GateResult) -> str:
    """A note judges nothing, so it is skipped rather than passed."""
    from specs.junit import Case, junit_xml

    def case(check: GateCheck) -> Case:
        said = "\n".join(map(_line, (check.summary, *check.details)))
        if result.fails(check):
            return Case(check.group, check.name, failure=said)
        skipped = None if check.status == "pass" else _line(f"{check.status}: {check.summary}")
        return Case(check.group, check.name, skipped=skipped, output=said)

    return junit_xml(f"safecore gate: {result.subject}", map(case, result.checks))


def to_json(result: GateResult) -> dict[str, object]:
    checks = [{field.name: getattr(check, field.name) for field in fields(check)} for check in result.checks]
    return {"subject": result.subject, "passed": result.passed, "caveats": result.caveats, "checks": checks}
