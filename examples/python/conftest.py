"""The real daemon, whose path is in SHICHEN_BIN."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

SHICHEN = os.environ["SHICHEN_BIN"]
# The world starts at noon on day 0, and is so slow that only commands bring edges.
CONFIG = """
server.listen = "{public}"
admin.listen = "127.0.0.1:0"
state.dir = "state"

[clock]
epoch = {epoch}
game_offset = "12h"
time_scale = 0.001

[clock.events.wolves]
period = "night"

[worlds.other]
"""


class Daemon:
    def __init__(self, folder: Path) -> None:
        self.config = folder / "shichen.toml"
        self.epoch = int(time.time())
        self.public = "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        """Comes back on the same public port after `kill`."""
        self.config.write_text(CONFIG.format(public=self.public, epoch=self.epoch))
        command = [SHICHEN, "serve", "--config", str(self.config), "--log-format", "json"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        listening = json.loads(next(line for line in self.process.stderr if '"public":' in line))
        self.public = listening["public"]
        self.admin = listening["admin"]

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def control(self, *arguments: str) -> str:
        return subprocess.check_output([SHICHEN, *arguments, "--addr", self.admin], text=True)

    def advance(self, by: str) -> None:
        self.control("advance", by)


@pytest.fixture
def daemon(tmp_path: Path) -> Iterator[Daemon]:
    daemon = Daemon(tmp_path)
    yield daemon
    daemon.kill()
