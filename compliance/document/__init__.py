"""One description of a document, which `to_html` and `to_pdf` both render. All text stays text."""

from compliance.document.blocks import (
    Block,
    Box,
    Bullets,
    Cell,
    Columns,
    Document,
    Facts,
    Figure,
    Heading,
    Links,
    Mark,
    Paragraph,
    Section,
    Status,
    Table,
)
from compliance.document.render import to_html, to_pdf

__all__ = [
    "Block", "Box", "Bullets", "Cell", "Columns", "Document", "Facts", "Figure", "Heading", "Links",
    "Mark", "Paragraph", "Section", "Status", "Table", "to_html", "to_pdf",
]  # fmt: skip
