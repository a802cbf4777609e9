import time

import pytest

from tests.audit.incident import record_incident
from tests.audit.postgres import postgres_server, postgres_url  # noqa: F401


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def machine_zone():
    """Sets the machine's time zone, which is UTC to begin with."""
    with pytest.MonkeyPatch.context() as patch:

        def set_to(name):
            patch.setenv("TZ", name)
            time.tzset()

        set_to("UTC")
        yield set_to
    time.tzset()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "record.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, file):
    return str(file) if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def incident(db):
    record_incident(db)
    return db
