"""A game server that spawns something for each occurrence of an event, and despawns it at the end.

pip install -r requirements.txt
python -m grpc_tools.protoc -I ../../proto --python_out=. --pyi_out=. shichen/v1/clock.proto
python spawn.py --save spawns.json

Give the daemon an event first:

[clock.events.wolves]
period = "night"
"""

import argparse
import json
import os
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import grpc

from shichen.v1.clock_pb2 import WatchEventsRequest, WatchEventsResponse

FIRST_BACKOFF_SECONDS = 0.2
LONGEST_BACKOFF_SECONDS = 5.0
# Pings find a connection that died in silence. gRPC's own wait between attempts would grow to two minutes.
CHANNEL_OPTIONS = [
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", int(LONGEST_BACKOFF_SECONDS * 1000)),
]
# Trying again would only get the same answer.
ADVICE = {
    grpc.StatusCode.NOT_FOUND: "Check --world.",
    grpc.StatusCode.INVALID_ARGUMENT: "Check --world. If the save is damaged or another world's, delete it.",
    grpc.StatusCode.UNIMPLEMENTED: "Check that --addr is the public port of a daemon that has events.",
}


@dataclass(frozen=True)
class State:
    """The ids of the occurrences that have a spawn, as of the cursor."""

    cursor: str = ""
    spawned: frozenset[str] = frozenset()


def load(path: Path) -> State:
    try:
        saved = json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return State()
    match saved:
        case {"cursor": str(cursor), "spawned": list(spawned)} if all(isinstance(item, str) for item in spawned):
            return State(cursor, frozenset(spawned))
    raise ValueError("want a cursor and a list of ids")


def save(path: Path, state: State) -> None:
    """Stores the cursor and the spawns in one step. If a crash parted them, a spawn would be missed or repeated."""
    draft = path.with_name(f"{path.name}.new")
    with draft.open("w", encoding="utf-8") as file:
        json.dump({"cursor": state.cursor, "spawned": sorted(state.spawned)}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def apply(state: State, response: WatchEventsResponse) -> State:
    spawned = state.spawned
    match response.kind:
        case WatchEventsResponse.KIND_BEGAN:
            spawned = spawned | {response.occurrence.id}
        case WatchEventsResponse.KIND_ENDED:
            spawned = spawned - {response.occurrence.id}
        case WatchEventsResponse.KIND_STATE | WatchEventsResponse.KIND_REWOUND:
            spawned = frozenset(occurrence.id for occurrence in response.active)
    return State(response.cursor, spawned)


def show(before: State, after: State) -> None:
    """Where a real game would add and remove its creatures."""
    for occurrence_id in sorted(before.spawned - after.spawned):
        print(f"despawn {occurrence_id!r}", flush=True)
    for occurrence_id in sorted(after.spawned - before.spawned):
        print(f"spawn {occurrence_id!r}", flush=True)


def run(channel: grpc.Channel, world: str, path: Path, state: State) -> NoReturn:
    watch_events: grpc.UnaryStreamMultiCallable[WatchEventsRequest, WatchEventsResponse] = channel.unary_stream(
        "/shichen.v1.ClockService/WatchEvents",
        request_serializer=WatchEventsRequest.SerializeToString,
        response_deserializer=WatchEventsResponse.FromString,
    )
    backoff = FIRST_BACKOFF_SECONDS
    while True:
        try:
            for response in watch_events(WatchEventsRequest(world=world, cursor=state.cursor)):
                before = state
                state = apply(before, response)
                # The save is what counts: a crash before `show` leaves a spawn that the next start restores.
                save(path, state)
                show(before, state)
                backoff = FIRST_BACKOFF_SECONDS
        except grpc.RpcError as error:
            if error.code() in ADVICE:
                sys.exit(f"The daemon refused: {error.details()!r}. {ADVICE[error.code()]}")
            print(f"No stream ({error.code().name}). Trying again.", file=sys.stderr)
        # A random share keeps many servers from coming back at once.
        time.sleep(backoff * random.uniform(0.5, 1))
        backoff = min(backoff * 2, LONGEST_BACKOFF_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description="Spawn and despawn at the edges of a world's events.")
    parser.add_argument("--addr", default="127.0.0.1:7604")
    parser.add_argument("--world", default="default")
    parser.add_argument("--save", type=Path, default=Path("spawns.json"), help="keeps the cursor and the spawns")
    args = parser.parse_args()

    try:
        state = load(args.save)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read {args.save}: {error}")
    for occurrence_id in sorted(state.spawned):
        print(f"restore {occurrence_id!r}", flush=True)

    with grpc.insecure_channel(args.addr, CHANNEL_OPTIONS) as channel:
        try:
            run(channel, args.world, args.save, state)
        except OSError as error:
            sys.exit(f"Cannot write {args.save}: {error}")
        except KeyboardInterrupt:
            print("Stopped.", file=sys.stderr)


if __name__ == "__main__":
    main()
