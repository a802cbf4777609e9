"""The most that an input file may hold. Each limit is far above real use; docs/formats.md lists them."""

from typing import Final

MEGABYTE: Final = 1_000_000

DOCUMENT_BYTES: Final = 64 * MEGABYTE
DOCUMENT_VALUES: Final = 4_000_000  # Counting a YAML alias as everything that it stands for.
DOCUMENT_DEPTH: Final = 32

TABLE_BYTES: Final = 256 * MEGABYTE
WORKBOOK_BYTES: Final = 128 * MEGABYTE  # Unpacked.
WORKBOOK_RATIO: Final = 100  # Unpacked to packed, for one that unpacks to over 2 MB.
LINE_BYTES: Final = MEGABYTE
COLUMNS: Final = 100_000
ROWS: Final = 5_000_000
CELLS: Final = 50_000_000
HEADER_ROWS: Final = 100  # How far down the header may be.
LOG_BYTES: Final = 500_000 * MEGABYTE
READINGS: Final = 20_000_000_000  # A month at 1 Hz from 5,000 sensors is 13,400,000,000.
READINGS_HELD: Final = 10_000_000  # By a caller that wants them all in memory.
SENSORS: Final = 200_000
TIME_S: Final = 100_000_000_000
