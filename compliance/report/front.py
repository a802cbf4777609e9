"""Page one: the verdict, an answer to each question, and what is and is not guaranteed."""

from collections.abc import Sequence
from typing import Final

from audit import Record
from audit.questions import Alarm, alarms
from audit.read.wording import count_text, time_text
from compliance.document import Block, Box, Columns, Mark, Paragraph, Status, Table
from compliance.document.blocks import SYMBOLS
from compliance.report.limits import plain_limits
from compliance.report.parts import Answer, Part
from safecore.model.parameters import METHOD

ALTERED: Final = "The record has been altered or damaged. It cannot be relied on."
_MEANINGS: Final[dict[Status, str]] = {
    "pass": "passed",
    "caution": "needs attention",
    "fail": "failed",
    "open": "not checked or not known",
}


def verdict(record: Record, answers: Sequence[Answer]) -> Box:
    """On a record that is whole. The box fails if any answer does."""
    _, same, routes, movement, *_ = answers
    raised = concerns(answers)
    attention = f"\nNeeds attention: {'; '.join(raised)}." if raised else ""
    story = _story(record) + attention
    if "fail" in (routes.status, movement.status):
        return Box("fail", "A route given was unsafe. The guarantee did not hold.", story)
    if same.status == "fail":
        return Box("fail", "The recorded decisions could not be reproduced.", story)
    title = "No route led into fire or smoke that the sensors had shown."
    if routes.status == "open":
        title = "No route was given in this run."
    elif not record.hazards():
        title = "No hazard was sensed, so this run did not put the guarantee to the test."
    if failed := next((answer for answer in answers if answer.status == "fail"), None):
        return Box("fail", f"{failed.concern.capitalize()}.", f"{title} {story}")
    return Box("caution" if raised else "pass", title, story)


def concerns(answers: Sequence[Answer]) -> tuple[str, ...]:
    return tuple(answer.concern for answer in answers if answer.status != "pass" and answer.concern)


def _story(record: Record) -> str:
    when, alarm = record.clock.text, next(iter(alarms(record)), None)
    end = when(record.clock.last_s)
    if alarm is None:
        return f"No fire or smoke was sensed up to the end of the run, at {end}."
    if not alarm.hazard and not alarm.detection:
        return (
            f"Only an isolated detector sensed fire or smoke, at {when(alarm.sensed_s)}. No alarm was raised."
        )
    places = len({hazard.space for hazard in record.hazards()})
    closed = f"{count_text(places, 'place')} had" if places else "no place had"
    first = f"A sensor first showed fire or smoke at {when(alarm.sensed_s)}"
    return f"{first}{_advice(record, alarm)} By the end, at {end}, {closed} been closed."


def _advice(record: Record, alarm: Alarm) -> str:
    """It ends the sentence on what was first sensed."""
    if outage := alarm.outage:
        length = time_text((outage.until_s or 0) - (outage.time_s or 0))
        return f", after an outage of {length} in which the fire may have begun and nobody was advised."
    if alarm.already_routed:
        later = "" if alarm.first_change_s is None else f" until {record.clock.text(alarm.first_change_s)}"
        return f". Everyone already had a route, and none had to change{later}."
    if alarm.delay_s is None:
        return ". No advice was issued after that."
    return f", and advice was issued {f'{time_text(alarm.delay_s)} later' if alarm.delay_s else 'at once'}."


def _questions(parts: Sequence[Part], key: Sequence[Status]) -> list[Block]:
    answers = [(answer, part.section.id) for part in parts for answer in part.answers]
    questions = Table(
        ("Question", "Answer", "What the record shows"),
        [(answer.question, Mark(answer.status, answer.word), answer.detail) for answer, _ in answers],
        (3.5, 1.9, 5.6),
        links=[section for _, section in answers],
    )
    meanings = "  ·  ".join(f"{SYMBOLS[status]} {_MEANINGS[status]}" for status in key)
    return [questions, Paragraph(f"Key: {meanings}", small=True)]


def altered_page(integrity: Part) -> list[Block]:
    text = (
        "Section 1 says where. No conclusion about the routes, the sensors or the building can be drawn from "
        "this copy, so the other questions are not answered."
    )
    return [Box("fail", ALTERED, text), *_questions([integrity], ("fail", "open"))]


def front_page(record: Record, box: Box, parts: Sequence[Part]) -> list[Block]:
    period = time_text(record.policy.period_ms / 1000)
    promises = [
        "Once a working, unisolated sensor has reached its closing threshold or a fire or smoke alarm has "
        f"sounded, no route or sign enters the places that it covers, from the next cycle (within {period}) "
        "until they are cleared. The one exception is to leave the hazard that someone is in.",
        "No advice uses a lift, a locked door or, for someone who needs a step-free way, steps. Signs assume "
        "that people can take steps.",
        "“No safe route” is said only when the building model has none.",
    ]
    limits = [
        "That a route is safe where no working sensor watches it, or below the thresholds "
        f"({plain_limits(record)}).",
        "That everyone gets out unharmed. Advice can go unheard, and fire can overtake people, who must "
        "then cross it to leave.",
        "That the model matches the building, or that any authority approves. "
        "No safety integrity level is claimed.",
    ]
    purpose = (
        "safecore reads a building's fire sensors, advises each occupant of a way out, and records every "
        "decision. This report checks one recorded run."
    )
    if record.run.kind == "simulated":
        purpose += " It is a simulation: it shows how the software behaves, not what a real fire would do."
    basis = (
        "The checks behind these guarantees are proved for buildings of every size. They are joined by under "
        "500 lines of logic that are trusted, not proved, and the rest is tested. This report does not run "
        "the proofs: they are in the evidence pack, with their assumptions."
    )
    if record.run.method != METHOD:
        promises = [
            "A route never contains a space that the sensors show as on fire, filled with smoke or blocked.",
            "“No safe route” is said only when the building model has none.",
        ]
        basis = "An earlier release decided this run. What was proved of it is in its own evidence pack."
    titled = (("What the software guarantees", promises), ("What it does not guarantee", limits))
    return [
        Paragraph(purpose),
        box,
        Columns(titled),
        *_questions(parts, [*_MEANINGS]),
        Paragraph(basis, small=True),
    ]
