"""The templates of instructions: ours in English, or a site's own."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from string import Formatter
from typing import Final

from buildings.files import AnyPath
from buildings.names import quoted, suggest

ENGLISH_FILE: Final = Path(__file__).with_name("english.yaml")
LONGEST_TEMPLATE: Final = 500
_NAME_FIELDS: Final = {"name", "lower_name"}


@dataclass(frozen=True, slots=True)
class Words:
    """Checked templates, by key. What is filled into one is never read as a template itself."""

    templates: Mapping[str, str]

    @property
    def language(self) -> str:
        return self.templates["language"]

    def say(self, key: str, /, **fields: object) -> str:
        return self.templates[key].format_map(fields)

    def joined(self, key: str, items: Sequence[str]) -> str:
        return reduce(lambda first, second: self.say(key, first=first, second=second), items)

    def listed(self, last_joint: str, items: Sequence[str]) -> str:
        """`a, b and c`."""
        if len(items) == 1:
            return items[0]
        return self.joined(last_joint, [self.joined("comma", items[:-1]), items[-1]])


@cache
def english() -> Words:
    """Our own file is one quoted text a line, so that no run need import a YAML parser for it."""
    return Words(dict(re.findall(r'^(\w+): "([^"]*)"', ENGLISH_FILE.read_text("utf-8"), re.MULTILINE)))


def load_words(path: AnyPath | None = None) -> Words:
    """A site's templates from a YAML or JSON file; with no file, the English ones."""
    if path is None:
        return english()
    from buildings.documents.validation import DocumentError, opened

    ours = english().templates
    with opened(path) as document:
        if not isinstance(document, dict):
            raise DocumentError(document, ((), 'expected keys with text, such as leave: "Leave by {exit}."'))
        faults = [((key,), cause) for key, text in document.items() if (cause := _fault(key, text, ours))]
        if faults:
            raise DocumentError(document, *faults[:5], more=max(len(faults) - 5, 0))
        words = Words({**ours, **{key: text.strip() for key, text in document.items()}})
        missing = [key for key in ours if key not in document]
        if missing and words.language.lower().replace("_", "-").partition("-")[0] != "en":
            cause = "a translation needs every key, so that no instruction is partly English"
            raise DocumentError(document, ((), f"{cause}; add {', '.join(missing)}"))
        return words


def _fault(key: str, text: object, ours: Mapping[str, str]) -> str | None:
    if key not in ours:
        return "unknown key" + suggest(key, ours)
    if not isinstance(text, str) or not text.strip():
        return f'expected text in quotes, such as "{ours[key]}"'
    if len(text) > LONGEST_TEMPLATE:
        return f"the text is longer than the limit of {LONGEST_TEMPLATE} characters"
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text.strip()):
        return "the text must be one line, with no control characters"
    try:
        used = _fields(text)
    except ValueError:
        return "a brace has no partner; write {{ or }} for a brace itself"
    wanted = _fields(ours[key])
    allowed = _NAME_FIELDS if _NAME_FIELDS.intersection(wanted) else set(wanted)
    for field in used:
        if field not in allowed:
            fields = " and ".join(f"{{{name}}}" for name in sorted(allowed)) or "no fields"
            return f"{quoted('{' + field + '}')} is not a field here; this text takes {fields}"
    for field in wanted:
        count = len(used) if field in _NAME_FIELDS else used.count(field)
        if count != 1:
            return f"{{{field}}} must be in the text once, and is there {count} times"
    return None


def _fields(template: str) -> list[str]:
    """Whatever is between braces. A conversion or a format stays on its field, which is then unknown."""
    return [
        name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
        for _, name, form, conversion in Formatter().parse(template)
        if name is not None
    ]
