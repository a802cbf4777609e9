"""PyYAML's loader, but with limits, no repeated key, and no id turned into a date or a boolean."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final

import yaml

from buildings import limits
from buildings.documents.syntax import TOO_DEEP, TOO_MANY, ParseError, check_marks, check_shape, spelt_number
from buildings.names import quoted

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import BaseLoader
else:
    from yaml import CBaseLoader as BaseLoader

_PLAIN: Final = "plain"  # The tag of a scalar that is neither quoted nor tagged.
_NUMBER: Final = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Other spellings of yes and no stay text, which a field that wants a boolean accepts.
_WORDS: Final = {"": None, "~": None, "null": None, "true": True, "false": False}
# What pasting from a page or a chat leaves, which the parser's own message does not name.
_CURES: Final = (
    (r"^ *\t", "; indent with spaces, not tabs"),
    (r"^```", "; remove the lines of backticks"),
    (r"(^ *|[:-])\xa0", "; replace the non-breaking spaces with plain ones"),
)


class _Loader(BaseLoader):
    """The base loader builds nothing but text, lists and mappings, whatever the tags say."""

    depth = merged = 0

    def descend_resolver(self, parent: Any, index: Any) -> None:
        self.depth += 1
        if self.depth > limits.DOCUMENT_DEPTH + 1:  # Or the library's recursion would overflow the stack.
            raise ParseError(TOO_DEEP, _line(parent))

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return _PLAIN if kind is yaml.ScalarNode and implicit[0] else ""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if type(node) is yaml.ScalarNode:
            return _plain(node.value) if node.tag == _PLAIN else node.value
        if node not in self.constructed_objects:  # An alias gives the same node again.
            self.constructed_objects[node] = None
            is_list = type(node) is yaml.SequenceNode
            built = list(map(self.construct_object, node.value)) if is_list else self.construct_mapping(node)
            self.constructed_objects[node] = built
        elif self.constructed_objects[node] is None:
            raise ParseError("an alias is inside its own anchor", _line(node))
        return self.constructed_objects[node]

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[str, Any] = {}
        for name, value in node.value:
            if type(name) is not yaml.ScalarNode:
                raise ParseError("a key must be plain text", _line(name))
            if name.value in mapping:
                raise ParseError(f"the key {quoted(name.value)} is given twice; keep one", _line(name))
            mapping[name.value] = self.construct_object(value)
        if "<<" not in mapping:
            return mapping
        sources = mapping.pop("<<")
        for source in sources if type(sources) is list else [sources]:
            if type(source) is not dict:
                raise ParseError("'<<' can merge only mappings", _line(node))
            self.merged += len(source) + 1
            if self.merged > limits.DOCUMENT_VALUES:
                raise ParseError(TOO_MANY, _line(node))
            mapping.update((name, value) for name, value in source.items() if name not in mapping)
        return mapping


@lru_cache(maxsize=4_096)
def _plain(text: str) -> Any:
    return spelt_number(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def parse_yaml(text: str) -> Any:
    check_marks(text, ",", "[", "{", "\n")
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cause = error.context if "duplicate anchor" in str(error.context) else error.problem
        cure = next((cure for sign, cure in _CURES if re.search(sign, text, re.MULTILINE)), "")
        too_deep = "nesting depth" in str(cause)  # The scanner looks ahead, and has its own limit.
        raise ParseError(TOO_DEEP if too_deep else f"not valid YAML: {cause}{cure}", line) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise ParseError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise ParseError("the file holds several YAML documents; keep one")
    return check_shape(documents[0], has_aliases="*" in text) if documents else None


def lines_of(text: str, locations: Sequence[Sequence[int | str]]) -> list[int | None]:
    """The line of each place, or of the nearest that holds it. This reads nearly all JSON too."""
    try:
        roots = [root for root in yaml.compose_all(text, _Loader) if root.value]
    except (yaml.YAMLError, ParseError, UnicodeError):
        roots = []
    found = ([_line(node) for root in roots[:1] for node in _way(root, at)] for at in locations)
    return [lines[-1] if lines else None for lines in found]


def _way(node: Any, location: Sequence[int | str]) -> Iterator[Any]:
    for step in location:
        if type(node) is yaml.MappingNode:
            children = {name.value: value for name, value in node.value}
        else:
            children = dict(enumerate(node.value if type(node) is yaml.SequenceNode else ()))
        if step in children:
            yield (node := children[step])
