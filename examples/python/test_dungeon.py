"""Runs dungeon.py against the real daemon."""

import subprocess
import sys
from pathlib import Path

from conftest import Daemon

SCRIPT = Path(__file__).with_name("dungeon.py")


def test_a_dungeon_has_its_own_clock_until_dawn(daemon: Daemon) -> None:
    command = [sys.executable, "-B", str(SCRIPT), "cave", "--addr", daemon.public, "--admin-addr", daemon.admin]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as game:
        assert game.stdout
        entered = game.stdout.readline()
        assert entered.startswith("entered at 22:00, with ")
        assert abs(int(entered.split()[4]) - 8 * 3600 * 1000) < 60
        assert "12:00" in daemon.control("status", "--world", "default")

        second = subprocess.run(command, capture_output=True, text=True, check=False)
        assert second.stderr.startswith("ALREADY_EXISTS")
        assert daemon.control("world", "list").startswith("cave  like default")

        daemon.control("advance", "8h", "--world", "cave")
        assert game.stdout.read() == "dawn: the dungeon closes\n"
    assert (game.returncode, daemon.control("world", "list")) == (0, "")
