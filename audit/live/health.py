"""What is wrong around the service, and for how long it has been unable to hear."""

from audit.format.inputs import Note
from audit.stream import seconds


def outage(what: str, since_ms: int, until_ms: int) -> Note:
    length = f"{seconds(round(until_ms - since_ms, -2)):,} s"
    detail = f"the service {what} for {length}; what it was sent meanwhile came late or not at all"
    return Note(since_ms, "outage", detail, until_ms=until_ms)


class Health:
    def __init__(self) -> None:
        self.faults: dict[str, str] = {}  # By the part that has it.
        self._deaf: set[str] = set()
        self._deaf_ms = 0

    @property
    def deaf(self) -> bool:
        return bool(self._deaf)

    def says(self, part: str, fault: str | None, deaf: bool) -> bool:
        return (self.faults.get(part), part in self._deaf) == (fault, deaf and bool(fault))

    def update(self, part: str, fault: str | None, deaf_ms: int | None, now_ms: int) -> Note | None:
        """Set or end a part's fault, and give the note of an outage that this ends."""
        was_deaf = self.deaf
        self.faults.pop(part, None)
        self._deaf.discard(part)
        if fault:
            self.faults[part] = fault
        if fault and deaf_ms is not None:
            self._deaf.add(part)
            self._deaf_ms = self._deaf_ms if was_deaf else deaf_ms
        return self.outage(now_ms) if was_deaf and not self.deaf else None

    def outage(self, now_ms: int) -> Note:
        return outage("could hear nothing", self._deaf_ms, now_ms)
