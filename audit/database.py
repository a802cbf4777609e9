"""Where a record is, how to connect to it, and what its errors mean."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final
from urllib.parse import quote

from audit.errors import DamagedRecordError, RecordError

if TYPE_CHECKING:  # SQLAlchemy takes longer to import than a small run takes, and a file does not need it.
    from sqlalchemy import URL

Db = str | os.PathLike[str]

DEFAULT_TIMEOUT_S: Final = 60.0

_URL: Final = re.compile(r"[A-Za-z][\w+]+:/")
_NOT_A_FILE: Final = re.compile(r"(?i)(password|pwd)\s*=|://|:[^/\\]*@|^\W*postgres.*:.*@")
_PASSWORD_OPTION: Final = re.compile(r"(?i)(password|pwd)\s*=")
_SECRET_OPTIONS: Final = ("password", "sslpassword")
_CAUSES: Final = {
    "SQLITE_BUSY": "another program has kept it locked for too long",
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk failed, or it is full, or the file has reached its size limit",
    "SQLITE_READONLY": "the file or its folder is read-only",
    "SQLITE_CANTOPEN": "the file cannot be opened; check its permissions and those of its folder",
    "SQLITE_NOTADB": "it is not a SQLite database",
    "SQLITE_CORRUPT": "the file is damaged or cut short",
}


@dataclass(frozen=True, slots=True)
class Location:
    """A SQLite file or a PostgreSQL database. `name` is safe to show: it holds no password."""

    name: str
    path: Path | None = None
    url: "URL | None" = field(default=None, repr=False)

    @property
    def address(self) -> str:
        """The same for every spelling of one file."""
        return str(self.path.resolve()) if self.path else self.name

    def scrub(self, text: str) -> str:
        if self.url is not None:
            options = (value for key in _SECRET_OPTIONS for value in self.url.normalized_query.get(key, ()))
            for secret in filter(None, (self.url.password, *options)):
                text = text.replace(secret, "***")
        return text


def locate(db: Db) -> Location:
    text = os.fspath(db)
    if not _URL.match(text):
        if _NOT_A_FILE.search(text):
            raise RecordError("the database looks like a server's address; write it as postgresql://...")
        return _file(text)
    from sqlalchemy import URL, make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        # The text is not repeated, nor the error chained, since either may hold a password.
        raise RecordError("the database URL cannot be read; write postgresql://USER@HOST/NAME") from None
    if url.get_backend_name() == "sqlite":
        return _file(url.database or "")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise RecordError(f"the record needs SQLite or PostgreSQL, not {url.get_backend_name()!r}")
    # In each of these, part of a password would be taken for a name, and shown.
    if (
        text.count("@") > 1
        or "@" in f"{url.host}{url.database}"
        or _PASSWORD_OPTION.search(text[: text.find("@") + 1])
    ):
        raise RecordError("the database URL has a stray '@'; in a password or a name, write it as %40")
    if _PASSWORD_OPTION.search(f"{url.host} {url.database}"):
        raise RecordError("the database URL's options must follow a '?', as in postgresql://HOST/NAME?user=U")
    shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    return Location(shown.render_as_string(), url=url.set(drivername="postgresql+psycopg"))


def _file(text: str) -> Location:
    if text in ("", ":memory:"):
        raise RecordError("the record needs a file, since a database in memory would be lost")
    path = Path(text).expanduser()
    if path.is_dir():
        raise RecordError(f"{text} is a folder; name a database file")
    return Location(text, path=path)


class Database:
    """A connection that sends no BEGIN of its own. Statements have `?` for each parameter."""

    def __init__(self, location: Location, timeout_s: float, sqlite_options: str = "mode=rwc") -> None:
        self.location = location
        self.driver: Any
        self._connection: Any
        if location.url:
            self._connection = _connect_to_server(location.url, timeout_s)
            self.driver = self._connection.connection.driver_connection
        else:
            uri = f"file://{quote(os.fsencode(location.address))}?{sqlite_options}"
            self.driver = self._connection = sqlite3.connect(
                uri, timeout_s, isolation_level=None, check_same_thread=False, cached_statements=512, uri=True
            )

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        if self.location.url:
            statement = statement.replace("%", "%%").replace("?", "%s")
        cursor = self.driver.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else []

    def table_names(self) -> set[str]:
        on_server = "SELECT relname::text FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid)"
        query = on_server if self.location.url else "SELECT name FROM sqlite_master WHERE type = 'table'"
        return {name for (name,) in self.execute(query)}

    def close(self) -> None:
        self._connection.close()


def _connect_to_server(url: "URL", timeout_s: float) -> Any:
    from sqlalchemy import NullPool, create_engine

    waits = {"connect_timeout": max(2, round(timeout_s)), "tcp_user_timeout": round(timeout_s * 1000)}
    arguments = {key: value for key, value in waits.items() if key not in url.query}
    try:
        engine = create_engine(
            url,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            connect_args=arguments | {"client_encoding": "utf8"},
        )
    except ImportError as error:
        raise RecordError("PostgreSQL needs its driver: pip install 'safecore[postgres]'") from error
    return engine.connect()


def sqlite_code(error: BaseException) -> str:
    return str(getattr(error, "sqlite_errorname", ""))


@contextmanager
def explained(
    location: Location, doing: str, is_damage: Callable[[Exception], bool] = lambda error: False
) -> Iterator[None]:
    """Turn the database's errors into ones that name the record and the cause."""
    try:
        yield
    except Exception as error:
        from_driver = type(error).__module__.partition(".")[0] in ("sqlite3", "psycopg", "sqlalchemy")
        if not from_driver and not isinstance(error, OSError):
            raise
        said = " ".join(str(getattr(error, "orig", None) or error).split())
        cause = _CAUSES.get("_".join(sqlite_code(error).split("_")[:2]))
        text = f"cannot {doing} the record {location.name}: {cause or location.scrub(said)}"
        raise (DamagedRecordError if is_damage(error) else RecordError)(text) from None
