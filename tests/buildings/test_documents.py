import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from buildings import Document, load_document
from buildings.documents.syntax import parse_json
from buildings.documents.yaml_loader import parse_yaml
from buildings.schemas import schemas
from safecore import InputError
from tests.buildings.samples import refusal, write


class Fire(Document):
    space: str
    start_s: float = 0
    spreads: bool = True


class Plan(BaseModel):
    fires: list[Fire] = []
    by_space: dict[str, Fire | None] = {}


@pytest.mark.parametrize(
    "text", ["1.10", "007", "no", "true", "1e3", "0x1F", "12:30", "2024-01-02", "-0", "9" * 50]
)
def test_yaml_does_not_turn_an_id_into_something_else(tmp_path, text):
    path = write(tmp_path, "p.yaml", f"fires:\n- space: {text}\nby_space:\n  {text}:\n    space: {text}\n")
    plan = load_document(path, Plan)
    assert plan.fires[0].space == plan.by_space[text].space == text


def test_json_number_used_as_an_id_keeps_its_spelling(tmp_path):
    path = write(tmp_path, "p.json", '{"space": 1.10, "start_s": 1.10}')
    assert load_document(path, Fire) == Fire(space="1.10", start_s=1.1)


def test_leading_zero_is_not_octal_and_no_is_false(tmp_path):
    path = write(tmp_path, "p.yaml", "space: a\nstart_s: 010\nspreads: no")
    assert load_document(path, Fire) == Fire(space="a", start_s=10, spreads=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["p.json", "p.yaml"])
def test_unicode_encodings_read_alike(tmp_path, name, encoding):
    assert (
        load_document(write(tmp_path, name, '{"space": "Küche"}\r\n'.encode(encoding)), Fire).space == "Küche"
    )


def test_merge_keys_yield_to_the_mappings_own(tmp_path):
    text = "fires:\n- &a {space: x, start_s: 5}\n- {space: y, <<: *a}\n"
    assert load_document(write(tmp_path, "p.yaml", text), Plan).fires[1] == Fire(space="y", start_s=5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.yaml", "fires: []\nfires: []", "p.yaml, line 2: the key 'fires' is given twice"),
        ("p.json", '{"fires": [], "fires": []}', "p.json: the key 'fires' is given twice"),
        (
            "p.yaml",
            "fires:\n- space: a\n  strat_s: 1",
            "line 3: fires[0].strat_s: unknown key; did you mean 'start_s'?",
        ),
        (
            "p.json",
            '{"by_space":\n{"a": {"spcae": "a"}}}',
            "line 2: by_space.a.spcae: unknown key; did you mean 'space'?",
        ),
        ("p.yaml", "fires:\n- start_s: 1", "line 2: fires[0]: 'space' is missing"),
        ("p.yaml", "fires:\n- space: a\n  start_s: 1,5", "not '1,5'; write a decimal point"),
        ("p.json", '{"fires": [{"space": "a", "start_s": NaN}]}', "expected a finite number"),
        ("p.json", '{"fires": [],\n}', "line 2: not valid JSON"),
        ("p.yaml", "fires:\n\t- a", "indent with spaces"),
        ("p.yaml", "fires: []\n---\nfires: []", "several YAML documents"),
        ("p.yaml", "fires: &a [*a]", "line 1: an alias is inside its own anchor"),
        ("p.yaml", "[1]: 2", "a key must be plain text"),
        ("p.yaml", "- 1", "expected keys with values"),
        ("p.yaml", "fires: !!python/object/apply:os.getcwd x", "expected a list in [brackets], not 'x'"),
        ("p.yaml", " \n", "the file is empty"),
        ("p.yaml", "a:\xa01\nb: 2", "replace the non-breaking spaces"),
        ("p.yaml", "```yaml\na: 1\n```", "remove the lines of backticks"),
        ("p.yaml", "a: 1\nb: é".encode("cp1252"), "line 2: this is not Unicode text"),
    ],
)
def test_bad_document_is_refused_with_place_and_cause(tmp_path, name, content, message):
    assert message in refusal(load_document, write(tmp_path, name, content), Plan)


def test_missing_file_or_folder_is_an_input_error(tmp_path):
    assert "No such file" in refusal(load_document, tmp_path / "none.json", Plan)
    assert str(tmp_path) in refusal(load_document, tmp_path, Plan)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("ab :#-é'\n"),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("ab :é"), inner, max_size=4),
    max_leaves=12,
)


@given(VALUES)
def test_parsers_agree_with_the_standard_writers(value):
    assert parse_json(json.dumps(value)) == value
    assert parse_yaml(yaml.safe_dump([value, value])) == [value, value]


@given(
    st.lists(
        st.sampled_from([*'[]{}:,-"\n \0?1', "a", "&a ", "*a", "<<", ": ", "- ", "---", "²", "!x "]),
        max_size=14,
    )
)
def test_any_text_gives_a_value_or_an_input_error(pieces):
    for parse in (parse_json, parse_yaml):
        try:
            json.dumps(parse("".join(pieces)))  # Which would fail on a cycle or a foreign type.
        except InputError as error:
            assert str(error)


def test_published_schemas_are_current():
    folder = Path(__file__).parents[2] / "docs" / "schemas"
    published = {path.name: json.loads(path.read_text()) for path in folder.iterdir()}
    current = {name: json.loads(text) for name, text in schemas().items()}
    assert published == current, "run: python -m buildings.schemas docs/schemas"
