"""A chat in which every line reaches every other peer once and in order, whatever is lost.

waylay run scenarios/outage.ron --program "python3 chat.py"
"""

import struct
from dataclasses import dataclass, field
from typing import ClassVar

from peer import Json, Peer, serve

LINE, ACK = range(2)

# What a packet is, the life of the peer whose line it is about, and that line's number.
HEADER = struct.Struct("<BHI")


@dataclass
class Unacknowledged:
    """A line on its way to one peer."""

    packet: bytes
    said_at: int
    resend_at: int


@dataclass
class Inbox:
    """The lines of one life of one sender."""

    next_number: int = 0
    early: dict[int, str] = field(default_factory=dict)


class Chat(Peer):
    """Sends each line until it is acknowledged, and holds back those that arrive early."""

    manifest: ClassVar[Json] = {
        "name": "chat",
        "settings": {"resend_ms": 200},
        "actions": {"Say": ["text"]},
        "events": {"Heard": ["speaker", "text"]},
        "counters": ["chat.heard", "chat.resent"],
        "distributions": ["chat.acknowledged_ms"],
        "lower_is_better": ["chat.resent", "chat.acknowledged_ms"],
        "higher_is_better": ["chat.heard"],
        "reusable": True,
    }

    def __init__(self, start: Json) -> None:
        super().__init__(start)
        self.patience = max(1, round(self.settings["resend_ms"] * 1000))
        self.said = 0
        self.outbox: dict[tuple[str, int], Unacknowledged] = {}
        self.inboxes: dict[tuple[str, int], Inbox] = {}

    def act(self, action: str, fields: Json) -> None:
        """Says a line, which is the only action."""
        packet = HEADER.pack(LINE, self.life, self.said) + str(fields["text"]).encode()
        due = self.uptime + self.patience
        for peer in self.others:
            self.outbox[peer, self.said] = Unacknowledged(packet, self.uptime, due)
            self.send(peer, packet)
        self.said += 1
        self.wake_at(due)

    def wake(self) -> None:
        """Sends again each line whose acknowledgement is overdue."""
        for (peer, _), line in self.outbox.items():
            if line.resend_at <= self.uptime:
                line.resend_at = self.uptime + self.patience
                self.send(peer, line.packet)
                self.count("chat.resent")
        if self.outbox:
            self.wake_at(min(line.resend_at for line in self.outbox.values()))

    def receive(self, sender: str, data: bytes) -> None:
        """Takes a line or an acknowledgement."""
        kind, life, number = HEADER.unpack_from(data)
        if kind == LINE:
            self.send(sender, HEADER.pack(ACK, life, number))
            self.hear(sender, life, number, data[HEADER.size :].decode())
        elif life == self.life and (line := self.outbox.pop((sender, number), None)):
            self.sample("chat.acknowledged_ms", (self.uptime - line.said_at) / 1000)

    def hear(self, speaker: str, life: int, number: int, text: str) -> None:
        """Reports each line that is now next in its speaker's order."""
        inbox = self.inboxes.setdefault((speaker, life), Inbox())
        if number >= inbox.next_number:
            inbox.early[number] = text
        while inbox.next_number in inbox.early:
            self.emit("Heard", speaker=speaker, text=inbox.early.pop(inbox.next_number))
            self.count("chat.heard")
            inbox.next_number += 1


if __name__ == "__main__":
    serve(Chat)
