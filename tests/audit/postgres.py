"""A real PostgreSQL server on loopback. Import `postgres_server` and `postgres_url` to use it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "hush-hush-7351"


class Server:
    def __init__(self, binaries, folder):
        self._binaries, self._folder = binaries, folder
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (folder, folder / "password"):
                shutil.chown(path, self._user)
        settings = ("-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync")
        self._run("initdb", "-D", "data", "-A", "scram-sha-256", "--pwfile=password", *settings)

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def url(self, name):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _administer(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def database(self, options=""):
        name = f"t{secrets.token_hex(6)}"
        self._administer(f"CREATE DATABASE {name} {options}")
        yield self.url(name)
        self._administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_server():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        (pytest.fail if os.environ.get("SAFECORE_REQUIRE_ALL") else pytest.skip)(
            "PostgreSQL is not installed"
        )
    with tempfile.TemporaryDirectory(prefix="safecore-pg-") as folder:
        server = Server(Path(found).resolve().parent, Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def postgres_url(postgres_server):
    with postgres_server.database() as url:
        yield url
