"""Throwaway Postgres and PgBouncer servers on loopback, with their files in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

# Neither server will run as root.
_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def program(name):
    """Debian keeps the servers off the PATH."""
    versions = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*versions, os.environ["PATH"], "/usr/sbin"]))


def with_schema(url, schema):
    return f"{url}{'&' if '?' in url else '?'}schema={schema}"


def new_schema():
    return f"test_{uuid.uuid4().hex}"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class _Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="turnstate-server-"))
        if _USER:
            os.chown(self.folder, _USER["user"], _USER["group"])
        self.port = free_port()
        self.url = f"postgresql://turnstate@127.0.0.1:{self.port}/postgres"

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=log, **_USER
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError as error:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    self.stop()
                    raise RuntimeError((self.folder / "log").read_text()) from error
                time.sleep(0.03)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Server):
    stop_signal = signal.SIGQUIT
    """As in a crash: the next start recovers from the write-ahead log."""

    def __init__(self, *, fsync=False):
        super().__init__()
        options = ["-U", "turnstate", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        initdb = [program("initdb"), "-D", "data", *options]
        subprocess.run(initdb, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **_USER)
        self.command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", ""]
        self.command += ["-p", str(self.port), *([] if fsync else ["-F"])]


class PgBouncer(_Server):
    """In transaction mode, handing each transaction the next of its server connections."""

    stop_signal = signal.SIGTERM

    def __init__(self, server):
        super().__init__()
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={server.port} user=turnstate\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        (self.folder / "pgbouncer.ini").chmod(0o644)
        self.command = [program("pgbouncer"), "pgbouncer.ini"]
