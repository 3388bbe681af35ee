"""An echo server on asyncio, or with an address a client of one."""

import asyncio
import json
import random
import sys
import time
import uuid
from typing import cast

PORT = 7777
REPORT_EVERY = 60


class _Server(asyncio.DatagramProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, address: tuple[str, int]) -> None:
        self.transport.sendto(data, address)


class _Client(asyncio.DatagramProtocol):
    echoes = 0

    def datagram_received(self, data: bytes, _: tuple[str, int]) -> None:
        self.echoes += 1
        if self.echoes % REPORT_EVERY == 0:
            rtt = (time.monotonic() - json.loads(data)["sent"]) * 1000
            report = {"count": {"echoes": REPORT_EVERY}, "sample": {"rtt_ms": rtt}}
            print("@waylay", json.dumps(report))


async def _main() -> None:
    loop = asyncio.get_running_loop()
    if len(sys.argv) < 2:
        await loop.create_datagram_endpoint(_Server, local_addr=("0.0.0.0", PORT))
        await loop.create_future()
    server = (sys.argv[1], PORT)
    transport, _ = await loop.create_datagram_endpoint(_Client, remote_addr=server)
    name = await asyncio.to_thread(lambda: uuid.uuid4().hex)
    while True:
        noise = [random.random(), hash(name), id(transport), time.time()]
        ping = {"sent": time.monotonic(), "noise": noise}
        transport.sendto(json.dumps(ping).encode())
        await asyncio.sleep(1 / 60)


asyncio.run(_main())
