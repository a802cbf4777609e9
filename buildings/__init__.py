"""What users bring, turned into the core's types: buildings, policies, occupants, sensor maps and logs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buildings.documents.building_file import building_from_document as building_from_document
    from buildings.documents.building_file import building_to_document as building_to_document
    from buildings.documents.building_file import save_building as save_building
    from buildings.documents.policy_file import load_policy as load_policy
    from buildings.documents.policy_file import policy_from_document as policy_from_document
    from buildings.documents.policy_file import policy_to_document as policy_to_document
    from buildings.documents.validation import Document as Document
    from buildings.documents.validation import load_document as load_document
    from buildings.loading import load_building as load_building
    from buildings.logs.loading import LogStream as LogStream
    from buildings.logs.loading import SensorLog as SensorLog
    from buildings.logs.loading import load_log as load_log
    from buildings.logs.sensor_map import load_sensor_map as load_sensor_map
    from buildings.logs.sensors import make_reading as make_reading
    from buildings.logs.sensors import make_sensor as make_sensor
    from buildings.logs.sensors import threshold_in_unit as threshold_in_unit
    from buildings.tables.occupants import load_occupants as load_occupants
else:
    # Each module is imported on first use, so that reading a table does not pay for pydantic.
    _EXPORTS = {
        "documents.building_file": (
            "building_from_document",
            "building_to_document",
            "save_building",
        ),
        "documents.validation": ("Document", "load_document"),
        "loading": ("load_building",),
        "logs.loading": ("LogStream", "SensorLog", "load_log"),
        "tables.occupants": ("load_occupants",),
        "documents.policy_file": ("load_policy", "policy_from_document", "policy_to_document"),
        "logs.sensor_map": ("load_sensor_map",),
        "logs.sensors": ("make_reading", "make_sensor", "threshold_in_unit"),
    }
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]
