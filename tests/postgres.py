"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import sqlalchemy as sa

PASSWORD = "s3cret-word"


def programs():
    """The folder that holds initdb and pg_ctl. Debian keeps it off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).parent for path in found if path), None)


class Server:
    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="frace-postgres-"))
        self._numbers = count()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(PASSWORD)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run(
            "initdb",
            "--no-sync",
            "-E",
            "UTF8",
            "--no-locale",
            "-U",
            "frace",
            "-A",
            "md5",
            "--pwfile=password",
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self._port} -k '' -F")

    def stop(self):
        """Without warning, as in a crash."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_database(self, encoding="UTF8", *statements):
        """`statements` prepare it, with {} for its name."""
        name = f"test{next(self._numbers)}"
        self._execute("postgres", [f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0"])
        self._execute(name, [statement.format(name) for statement in statements])
        return self._url(name)

    def _execute(self, name, statements):
        engine = sa.create_engine(self._url(name), isolation_level="AUTOCOMMIT", client_encoding="utf8")
        with engine.connect() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)
        engine.dispose()

    def _url(self, name):
        return f"postgresql+psycopg://frace:{PASSWORD}@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
