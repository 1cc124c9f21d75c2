"""Runs spawn.py against the real daemon."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from conftest import Daemon

SCRIPT = Path(__file__).with_name("spawn.py")

Process = subprocess.Popen[str]
StartGame = Callable[..., Process]


@pytest.fixture
def save(tmp_path: Path) -> Path:
    return tmp_path / "spawns.json"


@pytest.fixture
def start_game(daemon: Daemon, save: Path) -> Iterator[StartGame]:
    games: list[Process] = []

    def start(*args: str) -> Process:
        command = [sys.executable, "-B", str(SCRIPT), "--addr", daemon.public, "--save", str(save), *args]
        games.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return games[-1]

    yield start
    for game in games:
        game.kill()
        game.wait()


def expect(game: Process, *lines: str) -> None:
    assert game.stdout
    for line in lines:
        assert game.stdout.readline() == f"{line}\n"


def expect_failure(game: Process, message: str) -> None:
    _, errors = game.communicate()
    assert game.returncode == 1
    assert message in errors
    assert "Traceback" not in errors


def crash(game: Process) -> None:
    """Also checks that it has done nothing more than was expected."""
    assert game.stdout
    game.kill()
    assert game.stdout.read() == ""


@pytest.fixture
def game(daemon: Daemon, start_game: StartGame) -> Process:
    """One that was started at midnight, and has spawned the wolves of day 0."""
    daemon.advance("12h")
    game = start_game()
    expect(game, "spawn 'wolves/0'")
    return game


def test_a_restart_neither_misses_nor_repeats_a_spawn(daemon: Daemon, game: Process, start_game: StartGame) -> None:
    daemon.advance("1d")
    expect(game, "despawn 'wolves/0'", "spawn 'wolves/1'")
    crash(game)

    daemon.advance("2d")
    game = start_game()
    expect(game, "restore 'wolves/1'", "despawn 'wolves/1'")
    expect(game, "spawn 'wolves/2'", "despawn 'wolves/2'", "spawn 'wolves/3'")
    crash(game)

    game = start_game()
    expect(game, "restore 'wolves/3'")
    daemon.advance("12h")
    expect(game, "despawn 'wolves/3'")
    crash(game)


def test_it_reconnects_and_goes_on_from_its_cursor(daemon: Daemon, game: Process) -> None:
    daemon.kill()
    assert game.stderr
    assert "Trying again" in game.stderr.readline()
    daemon.start()
    daemon.advance("2d")
    expect(game, "despawn 'wolves/0'", "spawn 'wolves/1'", "despawn 'wolves/1'", "spawn 'wolves/2'")


def test_it_reconciles_after_too_many_edges_and_after_a_rewind(daemon: Daemon, game: Process) -> None:
    daemon.advance("600d")
    expect(game, "despawn 'wolves/0'", "spawn 'wolves/600'")
    daemon.advance("-2d")
    expect(game, "despawn 'wolves/600'", "spawn 'wolves/598'")


def test_it_stops_at_an_unknown_world(start_game: StartGame) -> None:
    expect_failure(start_game("--world", "nowhere"), "Check --world.")


def test_it_stops_at_the_cursor_of_another_world(game: Process, start_game: StartGame) -> None:
    crash(game)
    expect_failure(start_game("--world", "other"), "another world's, delete it")


@pytest.mark.parametrize("text", ["", "[]", '{"cursor": "", "spawned": [1]}'])
def test_it_stops_at_a_damaged_save(start_game: StartGame, save: Path, text: str) -> None:
    save.write_text(text)
    expect_failure(start_game(), "Cannot read")
