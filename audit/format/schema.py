"""Every format that this release reads. It writes the latest.

To change a table or a view, first freeze the present format in `released`, and then raise the number.
"""

from typing import Any, Final, get_args

from audit.format.released.format_1 import FORMAT_1
from audit.format.stored import TABLE_OF
from audit.format.tables import Column, RecordFormat
from audit.format.views import VIEWS


def _columns(row_type: Any) -> tuple[Column, ...]:
    kinds = {name: get_args(kind) or (kind,) for name, kind in row_type.__annotations__.items()}
    return tuple(Column(name, int in kind, type(None) in kind) for name, kind in kinds.items())


_FORMAT_2: Final = RecordFormat(
    2,
    {table: _columns(row_type) for row_type, table in TABLE_OF.items()},
    {**FORMAT_1.indexes, "sc_threats_by_place": ("sc_threats", "run place time_ms")},
    VIEWS,
)

FORMATS: Final = {known.number: known for known in (FORMAT_1, _FORMAT_2)}
# The last release of each earlier method, which repeats its runs exactly.
RELEASE_OF_METHOD: Final = {1: "0.1.0"}


def latest_format() -> RecordFormat:
    return FORMATS[max(FORMATS)]
