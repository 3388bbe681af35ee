// A lane for each peer, with time running across, and each packet a line from one lane to another.

/** @import { Show } from "./stage.js" */
/** @import { Stretch, Traffic } from "./traffic.js" */
/** @import { Replay } from "./types.js" */
import { strokeThrough, writeOver } from "./bodies.js";
import { blank, el, isInSight, menu, part } from "./dom.js";
import { PRESENCE } from "./animation.js";
import { rankIn, roundStep } from "./format.js";
import { colour, font } from "./theme.js";
import { FATES, overlapping } from "./traffic.js";

const GUTTER = 76;
const RULER = 20;
const WINDOWS = [250, 1000, 4000, 15000];

/** About the most lines that are drawn for packets that arrive. Every loss is drawn. */
const MAX_LINES = 450;

/** @param {Replay} data @param {Traffic} traffic @param {Show} show */
export function networkLanes(data, traffic, show) {
  const lanes = new Lanes(data, traffic, show);
  /** @param {"window" | "lane" | "peer"} setting @returns {(value: string) => void} */
  const choose = (setting) => (value) => {
    lanes[setting] = Number(value);
    show.clock.redraw();
  };
  /** @param {string} all @param {string[]} names @returns {[number, string][]} */
  const among = (all, names) =>
    [all, ...names].flatMap((name, index) => (name ? [[index - 1, name]] : []));
  const keys = ["in flight", "lost", "stalled", "cut off", "down", "migration"].map((name) =>
    el("span", {}, el("i", { class: `key ${name.replace(" ", "-")}` }), name),
  );
  const tools = [
    menu("Traffic", among("All traffic", data.lanes), -1, choose("lane")),
    menu("Peer", among("All peers", data.peers), -1, choose("peer")),
    menu(
      "Width",
      WINDOWS.map((ms) => [ms, `${ms / 1000} s wide`]),
      lanes.window,
      choose("window"),
    ),
    el("span", { class: "legend" }, ...keys),
  ];
  return part("Network", tools, el("div", { class: "card" }, lanes.canvas));
}

class Lanes {
  window = 1000;
  lane = -1;
  peer = -1;
  #drawn = "";

  /** @param {Replay} data @param {Traffic} traffic @param {Show} show */
  constructor(data, traffic, { clock, animation }) {
    this.data = data;
    this.traffic = traffic;
    this.clock = clock;
    this.animation = animation;
    this.pitch = data.peers.length > 10 ? 22 : data.peers.length > 4 ? 30 : 38;
    const style = `height: ${data.peers.length * this.pitch + RULER + 4}px`;
    this.canvas = el("canvas", { class: "seekable", role: "img", "aria-label": "Lanes", style });
    this.canvas.addEventListener("click", ({ offsetX }) => {
      const share = (offsetX - GUTTER) / (this.canvas.clientWidth - GUTTER);
      if (share >= 0) clock.seek(clock.time + ((share - 0.5) * this.window) / 1000);
    });
    clock.onDraw(() => isInSight(this.canvas) && this.#draw());
  }

  /** @param {number} peer */
  #y(peer) {
    return 4 + (peer + 0.5) * this.pitch;
  }

  #draw() {
    const settings = [this.window, this.lane, this.peer, this.canvas.clientWidth, colour("paper")];
    const wanted = `${this.clock.time} ${settings}`;
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;

    const { pen, width, height } = blank(this.canvas);
    const now = this.clock.elapsed * 1000;
    /** @type {Stretch} */
    const sight = [now - this.window / 2, now + this.window / 2];
    /** @param {number} ms */
    const x = (ms) => GUTTER + ((ms - sight[0]) / this.window) * (width - GUTTER);

    this.#drawRuler(pen, x, sight, height);
    this.#drawTroubles(pen, x, sight);
    this.#drawPackets(pen, x, sight, now);
    this.#drawHandovers(pen, x);
    strokeThrough(
      pen,
      [
        [x(now), 0],
        [x(now), height - RULER],
      ],
      colour("text"),
      1,
    );
    pen.clearRect(0, 0, GUTTER, height);
    Object.assign(pen, { font: font(12), textAlign: "left" });
    this.data.peers.forEach((name, peer) => {
      pen.fillStyle = colour({ Series: peer });
      pen.fillRect(GUTTER, this.#y(peer) - 0.75, width, 1.5);
      pen.fillStyle = colour("text");
      pen.fillText(name.length > 9 ? `${name.slice(0, 8)}…` : name, 12, this.#y(peer), GUTTER - 16);
    });
  }

  /** @param {CanvasRenderingContext2D} pen @param {(ms: number) => number} x @param {Stretch} sight @param {number} height */
  #drawRuler(pen, x, [from, to], height) {
    const [step, start] = [roundStep(this.window / 11), this.clock.from * 1000];
    Object.assign(pen, { font: font(10), textAlign: "center" });
    for (
      let ms = Math.max(Math.ceil((start + from) / step), 0) * step;
      ms <= start + to;
      ms += step
    ) {
      pen.fillStyle = colour("grid");
      pen.fillRect(Math.round(x(ms - start)), 0, 1, height - RULER);
      pen.fillStyle = colour("faint");
      const fits = x(ms - start) > x(from) + 18 && x(ms - start) < x(to) - 18;
      if (fits) pen.fillText(`${ms / 1000} s`, x(ms - start), height - RULER / 2);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {(ms: number) => number} x @param {Stretch} sight */
  #drawTroubles(pen, x, sight) {
    /** @param {number} peer @param {Stretch} stretch @param {number} top @param {number} height */
    const band = (peer, [from, to], top, height) =>
      pen.fillRect(x(from), this.#y(peer) + top, Math.max(x(to) - x(from), 1.5), height);
    const frame = 1000 / this.animation.rate;
    this.data.peers.forEach((_, peer) => {
      pen.fillStyle = colour("rule");
      const { presence } = this.animation.panels[peer];
      for (let index = Math.floor(sight[0] / frame); index * frame < sight[1]; index++) {
        const isAway = ["paused", "down"].includes(PRESENCE[presence[index]]);
        if (isAway) band(peer, [index * frame, (index + 1.1) * frame], -9, 18);
      }
      pen.fillStyle = colour("warn");
      overlapping(this.traffic.stalls[peer], ...sight).forEach((stall) => band(peer, stall, -8, 7));
    });
    pen.fillStyle = colour("bad");
    for (const { from, stretches } of this.traffic.outages) {
      overlapping(stretches, ...sight).forEach((outage) => band(from, outage, 2, 3));
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {(ms: number) => number} x @param {Stretch} sight @param {number} now */
  #drawPackets(pen, x, [from, to], now) {
    const links = this.traffic.links.filter((link) => [-1, link.from, link.to].includes(this.peer));
    const count = links.reduce((sum, { sent }) => sum + rankIn(sent, to) - rankIn(sent, from), 0);
    const stride = this.lane < 0 ? Math.ceil(count / MAX_LINES) : Math.ceil(count / MAX_LINES / 2);
    const losses = new Path2D();
    for (const { sent, delays, lanes, slowest, ...ends } of links) {
      const [top, bottom] = [this.#y(ends.from), this.#y(ends.to)];
      const [lines, flying] = [new Path2D(), new Path2D()];
      const last = rankIn(sent, to);
      for (let packet = rankIn(sent, from - slowest); packet < last; packet++) {
        const [start, delay] = [sent[packet], delays[packet]];
        if (start + Math.max(delay, 0) < from || (this.lane >= 0 && lanes[packet] !== this.lane))
          continue;
        if (delay === FATES.lost) {
          traceCross(losses, x(start), top + Math.sign(bottom - top) * 10);
        } else if (delay >= 0 && packet % Math.max(stride, 1) === 0) {
          lines.moveTo(x(start), top);
          lines.lineTo(x(start + delay), bottom);
        }
        if (start <= now && now < start + delay) {
          const y = top + ((bottom - top) * (now - start)) / delay;
          flying.moveTo(x(now) + 2.5, y);
          flying.arc(x(now), y, 2.5, 0, 2 * Math.PI);
        }
      }
      pen.strokeStyle = pen.fillStyle = colour({ Series: ends.from });
      Object.assign(pen, { lineWidth: 1, globalAlpha: 0.26 });
      pen.stroke(lines);
      pen.globalAlpha = 1;
      pen.fill(flying);
    }
    Object.assign(pen, { strokeStyle: colour("bad"), lineWidth: 1.5 });
    pen.stroke(losses);
    if (stride > 1) writeOver(pen, `1 packet in ${stride} has a line`, [x(to) - 1, 9], "faint");
  }

  /** @param {CanvasRenderingContext2D} pen @param {(ms: number) => number} x */
  #drawHandovers(pen, x) {
    const isInWindow = (/** @type {{time: number}} */ { time }) =>
      Math.abs(time - this.clock.time) * 2000 <= this.window;
    const handovers = this.data.events.handovers.filter(isInWindow);
    for (const { time, from, to, what } of handovers) {
      const [left, top, bottom] = [x((time - this.clock.from) * 1000), this.#y(from), this.#y(to)];
      const barb = bottom - Math.sign(bottom - top) * 7;
      strokeThrough(
        pen,
        [
          [left, top],
          [left, bottom],
        ],
        colour("text"),
        2.5,
      );
      strokeThrough(
        pen,
        [
          [left - 5, barb],
          [left, bottom],
          [left + 5, barb],
        ],
        colour("text"),
        2.5,
      );
      const alike = handovers.filter((other) => other.time === time && other.to === to).length;
      const text = `${alike > 1 ? alike : what} to ${this.data.peers[to]}`;
      writeOver(pen, text, [left + 10 + text.length * 2.8, (barb * 3 - bottom) / 2], "text");
    }
  }
}

/** @param {Path2D} path @param {number} x @param {number} y */
function traceCross(path, x, y) {
  for (const sign of [1, -1]) {
    path.moveTo(x - 3, y - 3 * sign);
    path.lineTo(x + 3, y + 3 * sign);
  }
}
