"""The JSON Schemas of the building and policy files. `python -m buildings.schemas FOLDER` writes them."""

import json
import sys
from pathlib import Path

from buildings.documents.building_entries import BuildingFile
from buildings.documents.policy_file import PolicyFile
from buildings.files import write_atomically


def schemas() -> dict[str, str]:
    """The text of each schema, by file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=1) + "\n"
        for name, model in (("building", BuildingFile), ("policy", PolicyFile))
    }


if __name__ == "__main__":
    for file_name, text in schemas().items():
        write_atomically(Path(sys.argv[1], file_name), text)
