"""The manual's page of formats says what the code does."""

import re
from pathlib import Path

import buildings
from buildings import limits
from buildings.documents.building_file import BuildingFile, LinkEntry, SpaceEntry
from buildings.documents.policy_file import PolicyFile, ThresholdsEntry, WeightsEntry
from buildings.logs.units import UNITS
from tests.buildings.samples import write

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "".join((DOCS / f"{name}.md").read_text("utf-8") for name in ("buildings", "policy", "formats"))


def test_examples_load(tmp_path):
    files = {
        name: write(tmp_path, name, text) for text, name in re.findall(r"(?s)```\w+\n(# (\S+).*?)```", PAGE)
    }
    annex = buildings.load_building(files["annex.yaml"])
    assert buildings.load_policy(files["site.yaml"], annex).raised_thresholds()[0][0] == "kitchen"
    assert len(buildings.load_occupants(files["people.csv"], annex)) == 4
    assert len(buildings.load_log(files["long.csv"], annex).readings) == 3
    assert len(buildings.load_log(files["wide.csv"], annex, files["map.csv"]).readings) == 6
    assert len(buildings.load_log(files["panel.csv"], annex, files["map.csv"]).actions) == 1


def test_no_key_unit_or_limit_is_left_out():
    models = (BuildingFile, SpaceEntry, LinkEntry, PolicyFile, ThresholdsEntry, WeightsEntry)
    words = [field.alias or name for model in models for name, field in model.model_fields.items()]
    words += [word for quantity, units in UNITS.items() for word in (quantity, *units) if word]
    assert [word for word in words if f"`{word}`" not in PAGE] == []
    stated = PAGE.split("## Limits")[1]
    for name, limit in vars(limits).items():
        if name.isupper() and name != "MEGABYTE":
            assert (
                f" {limit // limits.MEGABYTE:,} MB" if name.endswith("BYTES") else f" {limit:,} "
            ) in stated
