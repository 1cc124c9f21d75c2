"""A game server that gives a dungeon its own clock: the party enters at 22:00, and must be out by dawn.

pip install -r requirements.txt
python -m grpc_tools.protoc -I ../../proto --python_out=. --pyi_out=. shichen/v1/clock.proto shichen/v1/admin.proto
python dungeon.py dungeon-7
"""

import argparse
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, timedelta
from pathlib import Path
from typing import TypeVar

import grpc
from google.protobuf.message import Message

from shichen.v1 import admin_pb2 as admin
from shichen.v1 import clock_pb2 as clock

Reply = TypeVar("Reply", bound=Message)

ENTRY_HOUR = 22
DAWN_HOUR = 6
# If this server crashes, the daemon clears the dungeon away by itself.
LIFETIME = timedelta(hours=12)
TRIES = 10


class Port:
    """One of the daemon's ports."""

    def __init__(self, address: str, service: str, token: str = "") -> None:
        self.channel = grpc.insecure_channel(address)
        self.prefix = f"/shichen.v1.{service}/"
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()

    def call(self, method: str, request: Message, read: Callable[[bytes], Reply]) -> Reply:
        """Tries again if the answer is lost. A command has a request id, so it still acts once."""
        send: grpc.UnaryUnaryMultiCallable[bytes, Reply] = self.channel.unary_unary(self.prefix + method, None, read)
        for _ in range(TRIES - 1):
            try:
                return send(request.SerializeToString(), timeout=5, metadata=self.metadata)
            except grpc.RpcError as error:
                if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                    raise
                time.sleep(0.5)
        return send(request.SerializeToString(), timeout=5, metadata=self.metadata)


def run(public: Port, control: Port, name: str, like: str) -> None:
    create = admin.CreateWorldRequest(
        world=name,
        like=like,
        start=admin.HourAndMinute(hour=ENTRY_HOUR),
        lifetime=LIFETIME,
        request_id=uuid.uuid4().hex,
        reason="a party has entered",
    )
    entry = control.call("CreateWorld", create, admin.CreateWorldResponse.FromString).clock
    try:
        dawn = clock.FindTimeRequest(world=name, day=entry.day + 1, hour=DAWN_HOUR)
        found = public.call("FindTime", dawn, clock.FindTimeResponse.FromString).server_time.ToDatetime(UTC)
        left = found - entry.server_time.ToDatetime(UTC)
        print(f"entered at {entry.hour:02}:{entry.minute:02}, with {left.total_seconds():.0f} s to dawn", flush=True)

        # A game master may move the dungeon's time, so its clock decides, and not a timer.
        watch: grpc.UnaryStreamMultiCallable[bytes, clock.WatchClockResponse] = public.channel.unary_stream(
            public.prefix + "WatchClock", None, clock.WatchClockResponse.FromString
        )
        for update in watch(clock.WatchClockRequest(world=name).SerializeToString()):
            if (update.clock.day, update.clock.hour) >= (dawn.day, dawn.hour):
                print("dawn: the dungeon closes", flush=True)
                break
    finally:
        delete = admin.DeleteWorldRequest(world=name, request_id=uuid.uuid4().hex, reason="the party has left")
        control.call("DeleteWorld", delete, admin.DeleteWorldResponse.FromString)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a dungeon on its own clock, from 22:00 until dawn.")
    parser.add_argument("name")
    parser.add_argument("--like", default="default", help="the world of the config whose settings it has")
    parser.add_argument("--addr", default="127.0.0.1:7604")
    parser.add_argument("--admin-addr", default="127.0.0.1:7605")
    parser.add_argument("--token-file", type=Path)
    args = parser.parse_args()

    token = args.token_file.read_text(encoding="utf-8-sig").strip().splitlines()[0] if args.token_file else ""
    try:
        run(Port(args.addr, "ClockService"), Port(args.admin_addr, "AdminService", token), args.name, args.like)
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()!r}")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)


if __name__ == "__main__":
    main()
