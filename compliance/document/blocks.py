"""What a document is made of. Text is never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

# `open` is for what was not checked or cannot be assessed. It must never read as a pass.
Status = Literal["pass", "fail", "caution", "open"]
SYMBOLS: Final[dict[Status, str]] = {"pass": "✓", "fail": "✗", "caution": "▲", "open": "○"}
FIGURE_WIDTH: Final = 680  # At this width, a unit of a figure is about a pixel on the page.


@dataclass(frozen=True, slots=True)
class Mark:
    """A result in a table: a symbol and a word, so that its colour is never the only signal."""

    status: Status
    text: str


@dataclass(frozen=True, slots=True)
class Links:
    """A cell of texts, each with its target: `#anchor`, a file beside the document, or none."""

    pairs: Sequence[tuple[str, str]]
    anchor: str = ""  # By which other links lead here.


Cell = str | Mark | Links


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    kind: str = field(default="heading", init=False)


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    small: bool = False
    kind: str = field(default="paragraph", init=False)


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]
    kind: str = field(default="bullets", init=False)


@dataclass(frozen=True, slots=True)
class Facts:
    """Names and their values."""

    pairs: Sequence[tuple[str, str]]
    kind: str = field(default="facts", init=False)


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    widths: Sequence[float]  # Relative.
    numeric: Sequence[int] = ()  # The columns set flush right.
    links: Sequence[str] = ()  # For each row, the id of a section that it points to.
    kind: str = field(default="table", init=False)


@dataclass(frozen=True, slots=True)
class Figure:
    svg: str  # The one thing that is not escaped: whoever draws it must escape its text.
    caption: str
    kind: str = field(default="figure", init=False)


@dataclass(frozen=True, slots=True)
class Box:
    """A statement that must not be missed."""

    status: Status
    title: str
    text: str = ""
    kind: str = field(default="box", init=False)


@dataclass(frozen=True, slots=True)
class Columns:
    """Titled lists, side by side."""

    lists: Sequence[tuple[str, Sequence[str]]]
    kind: str = field(default="columns", init=False)


Block = Heading | Paragraph | Bullets | Facts | Table | Figure | Box | Columns


@dataclass(frozen=True, slots=True)
class Section:
    id: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class Document:
    kicker: str  # The kind of document, set above the title.
    title: str
    subtitle: str
    footer: str
    front: Sequence[Block]  # Page one.
    sections: Sequence[Section]  # Numbered from 1.
    warning: str = ""  # Shown at the top of every page.
