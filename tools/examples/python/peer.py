"""Waylay's protocol for a peer in Python, on the standard library alone.

Subclass `Peer`, and call `serve` with the class. Times are microseconds.
"""

import json
import sys
from binascii import a2b_base64, b2a_base64
from typing import Any, ClassVar

Json = dict[str, Any]


class Peer:
    """One life of one peer. Override the hooks, and call the other methods from them."""

    manifest: ClassVar[Json]
    """The answer to `hello`."""

    def __init__(self, start: Json) -> None:
        self.me: str = start["me"]
        self.others: list[str] = [name for name in start["peers"] if name != self.me]
        self.life: int = start["life"]
        self.settings: Json = start["settings"]
        self.now: int = start["now"]
        self.uptime: int = start["uptime"]
        self.reply: Json = {"id": start["id"]}

    def receive(self, sender: str, data: bytes) -> None:
        """A packet has arrived."""

    def wake(self) -> None:
        """A time given to `wake_at` has come."""

    def act(self, action: str, fields: Json) -> None:
        """The script has this peer's player do something."""

    def leave(self) -> None:
        """The player wants to leave. The peer runs on until it calls `exit`."""
        self.exit()

    def send(self, to: str, data: bytes) -> None:
        """Sends a packet, which may be delayed, lost, repeated or overtaken."""
        packet = {"to": to, "data": b2a_base64(data, newline=False).decode()}
        self.reply.setdefault("send", []).append(packet)

    def wake_at(self, uptime: int) -> None:
        """Asks to be woken when `uptime` comes."""
        self.reply.setdefault("wake_at", []).append(uptime)

    def emit(self, event: str, **fields: object) -> None:
        """Reports a declared event."""
        self.reply.setdefault("emit", []).append({"event": event, "fields": fields})

    def count(self, counter: str, amount: float = 1) -> None:
        """Adds to a declared counter."""
        counts = self.reply.setdefault("count", {})
        counts[counter] = counts.get(counter, 0) + amount

    def sample(self, distribution: str, value: float) -> None:
        """Adds to a declared distribution."""
        self.reply.setdefault("sample", {}).setdefault(distribution, []).append(value)

    def truth(self, entity: str, *position: float) -> None:
        """Reports where this peer, its owner, has an entity now."""
        self.reply.setdefault("truth", {})[entity] = position

    def shown(self, entity: str, *position: float) -> None:
        """Reports where this peer draws an entity now. Other reports go straight into `reply`."""
        self.reply.setdefault("shown", {})[entity] = position

    def fail(self, reason: str) -> None:
        """Ends the run, and fails it."""
        self.reply["fail"] = reason

    def exit(self) -> None:
        """Stops this peer."""
        self.reply["exit"] = True

    def handle(self, request: Json) -> Json:
        """Calls the hooks for any request after `start`, and returns the reply."""
        self.now, self.uptime = request["now"], request["uptime"]
        self.reply = {"id": request["id"]}
        for packet in request.get("packets", ()):
            self.receive(packet["from"], a2b_base64(packet["data"]))
        match request["type"]:
            case "wake":
                self.wake()
            case "act":
                self.act(request["action"], request["fields"])
            case "leave":
                self.leave()
        return self.reply


def serve(kind: type[Peer]) -> None:
    """Answers Waylay until it closes standard input. `print` goes to standard error."""
    out, sys.stdout = sys.stdout.buffer, sys.stderr
    decode = json.JSONDecoder().raw_decode
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    peer: Peer
    for line in sys.stdin.buffer:
        request, _ = decode(line.decode())
        match request["type"]:
            case "hello":
                reply = {"id": request["id"], **kind.manifest}
            case "start":
                peer = kind(request)
                reply = peer.reply
            case _:
                reply = peer.handle(request)
        out.write(f"{encode(reply)}\n".encode())
        out.flush()
