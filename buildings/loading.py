"""A building from whichever kind of file holds it."""

import logging
from pathlib import Path
from typing import Final

from buildings.files import AnyPath
from safecore import Building

IFC_SUFFIXES: Final = (".ifc", ".ifczip")


def load_building(path: AnyPath) -> Building:
    """Read a building file, or import an IFC model and log a warning if it has findings to review."""
    if Path(path).suffix.lower() not in IFC_SUFFIXES:
        from buildings.documents.building_file import read_building_file

        return read_building_file(path)
    from buildings.ifc import import_model

    result = import_model(Path(path))
    if count := sum(finding.severity != "note" for finding in result.findings):
        logging.getLogger("buildings").warning(
            "warning: the import of %r has %s to review; `safecore import` lists them",
            str(path),
            "1 finding" if count == 1 else f"{count} findings",
        )
    return result.building
