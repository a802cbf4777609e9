"""The errors of the record."""

from typing import Final

from safecore import InputError

# What a value of the wrong type or shape raises on its way through the code that reads it.
UNREADABLE: Final = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class RecordError(InputError):
    """The record cannot be opened, read or written. The message names the cause."""


class DamagedRecordError(RecordError):
    """The database is there, but what it holds cannot be made sense of."""


class NoRecordError(RecordError):
    """There is no such database, or it holds no run."""


class UnfitDatabaseError(RecordError):
    """The database can be reached, but this release can never write to it."""


class EarlierRunError(InputError):
    """A run of another format or method cannot be carried on."""
