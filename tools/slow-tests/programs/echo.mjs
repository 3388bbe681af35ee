// An echo server on Node, or with an address a client of one.
import { randomUUID } from "node:crypto";
import { createSocket } from "node:dgram";

const PORT = 7777;
const [, , server] = process.argv;
const socket = createSocket("udp4");

if (server) {
  socket.on("message", (data) => {
    const rtt_ms = performance.now() - JSON.parse(data).sent;
    console.log("@waylay", JSON.stringify({ count: { echoes: 1 }, sample: { rtt_ms } }));
  });
  setInterval(() => {
    const noise = [Math.random(), randomUUID(), Date.now()];
    socket.send(JSON.stringify({ sent: performance.now(), noise }), PORT, server);
  }, 17);
} else {
  socket.on("message", (data, from) => socket.send(data, from.port, from.address));
  socket.bind(PORT);
}
