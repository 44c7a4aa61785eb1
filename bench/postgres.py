"""A PostgreSQL server of one's own, on a free loopback port, that can be stopped and started again."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

import psycopg


def programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")][0]
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, *, durable: bool = False) -> None:
        """Unless it is `durable`, its data outlive a crash of the server but not one of the machine."""
        self.password = f"made-up-{secrets.token_hex(8)}"
        self._durable = durable
        self._numbers = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._user: dict[str, Any] = {}
        if os.getuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="lakatos-postgres-"))
        (self._folder / "password").write_text(self.password)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                os.chown(path, self._user["user"], self._user["group"])
        flags = ["--username=lakatos", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        if self._run("initdb", "--no-sync", *flags).wait():
            raise RuntimeError(self._log())
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, name: str) -> str:
        return f"postgresql://lakatos:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, like: str | None = None) -> str:
        """The URL of an empty one, or of a copy of the one at `like`."""
        name, template = f"db{next(self._numbers)}", like.rpartition("/")[2] if like else "template1"
        with psycopg.connect(self.url("postgres"), autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as conn:
            conn.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def start(self) -> None:
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings |= {"fsync": "on" if self._durable else "off", "max_connections": 200}
        self._process = self._run("postgres", *(f"--{name}={value}" for name, value in settings.items()))
        while self._process.poll() is None:
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(self._log())

    def stop(self) -> None:
        """As in a crash: no transaction is finished, and the next start recovers from the log."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    def restart(self, away_seconds: float = 0) -> None:
        self.stop()
        time.sleep(away_seconds)
        self.start()

    def _run(self, program: str, *flags: str) -> "subprocess.Popen[bytes]":
        if (folder := programs()) is None:
            raise RuntimeError("PostgreSQL is not installed; .ci/tools installs it.")
        with (self._folder / "log").open("ab") as log:
            command = [folder / program, "-D", "data", *flags]
            return subprocess.Popen(command, cwd=self._folder, env={}, stdout=log, stderr=log, **self._user)

    def _log(self) -> str:
        return (self._folder / "log").read_text(errors="replace")[-2000:]
