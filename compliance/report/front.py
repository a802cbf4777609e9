"""Page one: the verdict, an answer to each question, and what is and is not guaranteed."""

from collections.abc import Sequence

from audit import Record
from audit.questions import first_alarm
from audit.read.wording import count_text, time_text
from compliance.document import Block, Box, Columns, Mark, Paragraph, Table
from compliance.report.parts import Answer, Part
from compliance.report.setting import plain_limits


def verdict(record: Record | None, answers: Sequence[Answer]) -> Box:
    """`record` is None if it is too damaged to read. The box fails if any answer does."""
    whole, same, *others = answers
    if record is None or whole.status == "fail":
        return Box(
            "fail",
            "The record has been altered or damaged. It cannot be relied on.",
            "Section 1 says where. No conclusion about the routes can be drawn from this copy."
            + (" It could not be read far enough to write the other sections." * (record is None)),
        )
    routes, movement, *_ = others
    raised = concerns(answers)
    attention = f"\nNeeds attention: {'; '.join(raised)}." if raised else ""
    if "fail" in (routes.status, movement.status):
        return Box(
            "fail", "A route given was unsafe. The guarantee did not hold.", _story(record) + attention
        )
    if same.status == "fail":
        title = "The recorded decisions could not be reproduced."
        return Box("fail", title, _story(record) + attention)
    title = "No route led into fire or smoke that the sensors had shown."
    if routes.status == "open":
        title = "No route was given in this run."
    elif not record.hazards():
        title = "No hazard was sensed, so this run did not put the guarantee to the test."
    if failed := next((answer for answer in answers if answer.status == "fail"), None):
        return Box("fail", f"{failed.concern.capitalize()}.", f"{title} {_story(record)}{attention}")
    return Box("caution" if raised else "pass", title, _story(record) + attention)


def concerns(answers: Sequence[Answer]) -> tuple[str, ...]:
    return tuple(answer.concern for answer in answers if answer.status != "pass" and answer.concern)


def _story(record: Record) -> str:
    alarm, end = first_alarm(record), time_text(record.run.last_time_s or 0)
    if alarm is None:
        return f"No fire or smoke was sensed up to the end of the run, at {end}."
    places = count_text(len({hazard.space for hazard in record.hazards()}), "place")
    advice = "" if alarm.delay_s is None else f", and advice was issued {_delay_text(alarm.delay_s)}"
    first = f"{alarm.hazard.kind.capitalize()} was first sensed at {time_text(alarm.sensed_s)}{advice}."
    return f"{first} By the end, at {end}, {places} had been closed."


def _delay_text(delay_s: float) -> str:
    return f"{time_text(delay_s)} later" if delay_s else "at once"


def front_page(record: Record | None, box: Box, parts: Sequence[Part]) -> list[Block]:
    answers = [(answer, part.section.id) for part in parts for answer in part.answers]
    questions = Table(
        ("Question", "Answer", "What the record shows"),
        [(answer.question, Mark(answer.status, answer.word), answer.detail) for answer, _ in answers],
        (3.5, 2, 5.2),
        links=[section for _, section in answers],
    )
    if record is None:
        return [box, questions]
    period = time_text(record.policy.period_ms / 1000)
    promises = [
        "A route never contains a space that the sensors show as on fire, filled with smoke or blocked. "
        "A separate check refuses any route that does.",
        f"When a new hazard is sensed, every route through it is withdrawn within {period}.",
        "“No safe route” is said only when the building model has none. A notice for rescuers follows.",
    ]
    limits = [
        "That a route is safe where no working sensor watches it, or below the thresholds "
        f"({plain_limits(record.policy)}).",
        "That everyone gets out unharmed. Advice can go unheard, and fire can overtake people, who must "
        "then cross it to leave.",
        "That the building model matches the building.",
        "That any authority approves. This is no certificate, and no safety integrity level is claimed.",
    ]
    purpose = (
        "safecore reads a building's fire sensors, advises each occupant of a way out, and records every "
        "decision. This report checks one recorded run."
    )
    if record.run.kind == "simulated":
        purpose += " It is a simulation: it shows how the software behaves, not what a real fire would do."
    basis = (
        "The guarantees rest on mathematical proofs of the route check, and on tests of the software around "
        "it. This report does not run those. They are in the evidence pack, with their assumptions."
    )
    titled = (("What the software guarantees", promises), ("What it does not guarantee", limits))
    return [Paragraph(purpose), box, Columns(titled), questions, Paragraph(basis, small=True)]
