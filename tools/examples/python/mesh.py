"""The mesh workload, to time the protocol: 32 bytes to every other peer on every tick.

waylay run mesh.ron --program "python3 mesh.py --polls"
"""

import sys
from typing import ClassVar

from peer import Json, Peer, serve


class Mesh(Peer):
    """Sends its tick number, and adds up the numbers that it receives."""

    manifest: ClassVar[Json] = {"name": "mesh", "polls": "--polls" in sys.argv, "reusable": True}

    def __init__(self, start: Json) -> None:
        super().__init__(start)
        self.tick_rate: int = start["tick_rate"]
        self.tick = self.heard = 0
        self.wake()

    def receive(self, sender: str, data: bytes) -> None:
        """Reads the packet."""
        self.heard += data[0]

    def wake(self) -> None:
        """Plays a tick."""
        payload = self.tick.to_bytes(32, "little")
        for peer in self.others:
            self.send(peer, payload)
        self.tick += 1
        self.wake_at(self.tick * 1_000_000 // self.tick_rate)


if __name__ == "__main__":
    serve(Mesh)
