// Looking things up in the network's record: packets, stalls, and the times when links were cut.

/** @import { Pack } from "./pack.js" */
/** @import { Replay } from "./types.js" */
import { rank } from "./format.js";

/** What stands in place of the delay of a packet that does not arrive. */
export const FATES = { lost: -1, cut: -2, held: -3 };

/** Cut packets with no more than these milliseconds between them are of one outage. */
const MAX_LULL = 600;

/** @typedef {[from: number, to: number]} Stretch In milliseconds from the start of the span. */

export class Traffic {
  /** @param {Replay} data @param {Pack} pack */
  constructor(data, pack) {
    this.links = data.links.map(({ from, to, ...columns }) => {
      const [sent, delays] = [pack.column(columns.sent), pack.column(columns.delays)];
      const slowest = delays.reduce((most, delay) => Math.max(most, delay), 0);
      return { from, to, sent, delays, slowest, lanes: pack.column(columns.lanes) };
    });
    /** @type {Stretch[][]} */
    this.stalls = data.peers.map((_, peer) => {
      const edges = data.stalls[peer] ? pack.column(data.stalls[peer]) : [];
      return Array.from({ length: edges.length / 2 }, (_, stall) => [
        edges[2 * stall] / 10,
        edges[2 * stall + 1] / 10,
      ]);
    });
    /** For each link, when a fault kept its packets from arriving. */
    this.outages = this.links.map(({ from, to, sent, delays }) => ({
      from,
      to,
      stretches: outagesOf(sent, delays),
    }));
  }

  /** @param {number} peer @param {number} now */
  isStalled(peer, now) {
    return overlapping(this.stalls[peer], now, now).length > 0;
  }

  /** The peers that `peer` cannot reach. @param {number} peer @param {number} now */
  cutFrom(peer, now) {
    const cut = this.outages.filter(
      ({ from, stretches }) => from === peer && overlapping(stretches, now, now).length,
    );
    return cut.map(({ to }) => to);
  }
}

/** @param {Int32Array} sent @param {Int32Array} delays */
function outagesOf(sent, delays) {
  /** @type {Stretch[]} */
  const outages = [];
  for (let packet = 0; packet < sent.length; packet++) {
    if (delays[packet] > FATES.cut) continue;
    const last = outages.at(-1);
    const goesOn = delays[packet - 1] <= FATES.cut && sent[packet] - sent[packet - 1] <= MAX_LULL;
    if (last && goesOn) last[1] = sent[packet];
    else outages.push([sent[packet], sent[packet]]);
  }
  return outages;
}

/** @param {Stretch[]} stretches In order, and apart. @param {number} from @param {number} to */
export function overlapping(stretches, from, to) {
  const first = rank(stretches.length, (index) => stretches[index][1], from - 1e-6);
  return stretches.slice(
    first,
    rank(stretches.length, (index) => stretches[index][0], to),
  );
}
