"""IFC models, turned into buildings. A link rests on geometry; in doubt it is left out and reported."""

from buildings.ifc.findings import ImportFinding
from buildings.ifc.importer import ImportResult, import_model

__all__ = ["ImportFinding", "ImportResult", "import_model"]
