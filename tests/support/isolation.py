"""Runs other people's programs where they can reach nothing but their own loopback."""

import subprocess
from pathlib import Path

from support.shared import PROJECT

_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY")
# The process namespace ends whatever the program started, even after a timeout. Its own /proc hides
# our processes, and lets a program start a sandbox of its own.
_UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")
_WITH_LOOPBACK = ("sh", "-c", 'ip link set lo up && exec "$@"', "sh")


def run_isolated(command, folder: Path, *, settings=None) -> str:
    """Runs `command` in `folder`, which is also its home, and returns what it printed.

    It inherits no environment, and gets dummy keys and `settings`. Its network is its own, so a
    server that it needs must be started by the command. Where the system allows no namespace,
    this fails: it never runs the command without one.
    """
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(PROJECT / "tests"),
        **dict.fromkeys(_KEYS, "unused"),
        **(settings or {}),
    }
    done = subprocess.run(
        [*_UNSHARE, *_WITH_LOOPBACK, *map(str, command)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout
