// Drawing moving things: where a peer shows each, where it truly is, and the paths of both.

/** @import { Lens } from "./camera.js" */
/** @import { Animation, Track } from "./animation.js" */
/** @import { Filters } from "./filters.js" */
/** @import { Look, Point } from "./types.js" */
import { BODY_LAYERS } from "./filters.js";
import { clamp, figure } from "./format.js";
import { colour, font } from "./theme.js";

/** How long a path is, in seconds. */
const PATH = 1.5;

/** With more bodies than this, their names are left to the pointer. */
const MAX_NAMED = 40;

/** Captions are shown if a canvas has this many pixels of width for each body. */
const CAPTION_ROOM = 55;

/** @typedef {{track: Track, look: Look, at: Point, truth?: Track}} Sighting */

/** One panel's bodies at one moment. */
export class Crowd {
  /** @param {Animation} animation @param {Track[]} tracks @param {{frame: number, lag: number}} moment */
  constructor(animation, tracks, { frame, lag }) {
    this.animation = animation;
    this.frame = frame;
    this.lag = lag;
    /** @type {Sighting[]} */
    this.sightings = tracks.flatMap((track) => {
      const look = track.look(frame);
      const truth = look && !look.is_true ? animation.truth(track, frame) : undefined;
      return look ? { track, look, at: track.at(frame, lag), truth } : [];
    });
    this.places = new Map(this.sightings.map(({ track, at }) => [track.name, at]));
  }

  /** @param {Sighting} sighting */
  error({ at, truth }) {
    const [x, y] = truth?.at(this.frame, this.lag) ?? at;
    return Math.hypot(x - at[0], y - at[1]);
  }

  /** @param {Lens} lens @param {Point} pointer */
  hint(lens, [x, y]) {
    const found = this.sightings.findLast(({ at, look }) => {
      const [left, top] = lens.at(at);
      return Math.hypot(left - x, top - y) < Math.max(look.radius * lens.scale, 10);
    });
    if (!found) return "";
    const { track, look, at, truth } = found;
    const lines = [
      `${track.name} at (${at.map((value) => value.toFixed(2)).join(", ")})`,
      look.caption,
      look.target && `after ${look.target}`,
      look.is_true ? "owned here" : truth && `${figure(this.error(found))} units from the truth`,
    ];
    return lines.filter(Boolean).join("\n");
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {Filters} filters */
  draw(pen, lens, filters) {
    const { paths, truth, aims } = BODY_LAYERS;
    for (const sighting of this.sightings) {
      if (filters.shows(truth)) this.#drawTruth(pen, lens, sighting, filters.shows(paths));
      if (filters.shows(paths)) this.#drawPath(pen, lens, sighting);
      if (filters.shows(aims)) this.#drawAims(pen, lens, sighting);
    }
    this.sightings.forEach((sighting) => this.#drawBody(pen, lens, sighting));
    this.#drawNames(pen, lens);
  }

  /**
   * A name or a caption that would run into another is left to the pointer.
   * @param {CanvasRenderingContext2D} pen @param {Lens} lens
   */
  #drawNames(pen, lens) {
    /** @type {{x: number, y: number, half: number}[]} */
    const taken = [];
    const lines = this.sightings.length > MAX_NAMED ? [] : [0, 1];
    for (const line of lines) {
      for (const { track, look, at } of this.sightings) {
        const [[x, top], text] = [lens.at(at), line ? look.caption : track.name];
        const [y, half] = [top + radiusOf(look, lens) + 9 + 11 * line, text.length * 2.7];
        const isClear = taken.every(
          (other) => Math.abs(other.y - y) > 10 || Math.abs(other.x - x) > other.half + half,
        );
        const isCrowded = line > 0 && this.sightings.length * CAPTION_ROOM > pen.canvas.clientWidth;
        if (!text || !isClear || isCrowded) continue;
        taken.push({ x, y, half });
        writeOver(pen, text, [x, y], line ? "faint" : "text");
      }
    }
  }

  /** The latest frames on which a track is shown, from now backwards. @param {Track} track */
  *#past(track) {
    const oldest = this.frame - PATH * this.animation.rate;
    for (let frame = this.frame - 1; frame >= oldest && track.look(frame); frame--) yield frame;
  }

  /** @param {Lens} lens @param {Track} track */
  #trail(lens, track) {
    const past = [...this.#past(track)].map((frame) => track.at(frame));
    return [track.at(this.frame, this.lag), ...past].map(lens.at);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {Sighting} sighting @param {boolean} hasPath */
  #drawTruth(pen, lens, { truth, look }, hasPath) {
    if (!truth) return;
    const trail = this.#trail(lens, truth);
    if (hasPath) strokeThrough(pen, trail, colour("faint"), 1, [2, 3]);
    Object.assign(pen, { strokeStyle: colour("faint"), lineWidth: 1.25 });
    traceBody(pen, trail[0], look, lens);
    pen.stroke();
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {Sighting} sighting */
  #drawPath(pen, lens, { track, look }) {
    pen.globalAlpha = 0.6;
    strokeThrough(pen, this.#trail(lens, track), colour(look.ink), 1.5);
    pen.globalAlpha = 1;
    pen.fillStyle = colour(look.ink);
    for (const frame of this.#past(track)) {
      if (!track.isUpdated(frame)) continue;
      const [x, y] = lens.at(track.at(frame));
      pen.fillRect(x - 1.5, y - 1.5, 3, 3);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {Sighting} sighting */
  #drawAims(pen, lens, { at, look }) {
    const target = look.target && this.places.get(look.target);
    pen.globalAlpha = 0.5;
    if (target) strokeThrough(pen, [at, target].map(lens.at), colour("bad"), 1, [1, 4]);
    pen.globalAlpha = 1;
    if (!look.goal) return;
    const [x, y] = lens.at(look.goal);
    strokeThrough(pen, [lens.at(at), [x, y]], colour(look.ink), 1, [5, 4]);
    strokeThrough(
      pen,
      [
        [x, y],
        [x, y - 11],
        [x + 7, y - 8],
        [x, y - 5],
      ],
      colour(look.ink),
      1.5,
    );
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {Sighting} sighting */
  #drawBody(pen, lens, { track, look, at }) {
    const [[x, y], ink] = [lens.at(at), colour(look.ink)];
    const radius = traceBody(pen, [x, y], look, lens);
    Object.assign(pen, { fillStyle: ink, lineWidth: 1.5 });
    pen.strokeStyle = colour(look.is_true ? "text" : "paper");
    pen.fill();
    pen.stroke();
    const facing = (track.facing(this.frame) * Math.PI) / 180;
    if (facing >= 0) {
      const [across, down] = [Math.cos(facing), Math.sin(facing) * Math.sign(lens.matrix.d)];
      strokeThrough(
        pen,
        [
          [x, y],
          [x + across * (radius + 4), y + down * (radius + 4)],
        ],
        ink,
        2,
      );
    }
    if (look.gauge !== null) {
      pen.fillStyle = colour("rule");
      pen.fillRect(x - 10, y - radius - 7, 20, 3);
      pen.fillStyle = colour("good");
      pen.fillRect(x - 10, y - radius - 7, 20 * clamp(look.gauge, 0, 1), 3);
    }
  }
}

/** In pixels. @param {Look} look @param {Lens} lens */
function radiusOf(look, lens) {
  return Math.max(look.radius * lens.scale, look.is_hostile ? 6.5 : 5);
}

/** Returns the radius. @param {CanvasRenderingContext2D} pen @param {Point} center @param {Look} look @param {Lens} lens */
function traceBody(pen, [x, y], look, lens) {
  const radius = radiusOf(look, lens);
  pen.beginPath();
  if (look.is_hostile) {
    [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ].forEach(([a, b]) => pen.lineTo(x + a * radius, y + b * radius));
    pen.closePath();
  } else {
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  return radius;
}

/** @param {CanvasRenderingContext2D} pen @param {Point[]} points @param {string} ink @param {number} width @param {number[]} dashes */
export function strokeThrough(pen, points, ink, width, dashes = []) {
  pen.strokeStyle = ink;
  pen.lineWidth = width;
  pen.setLineDash(dashes);
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
  pen.setLineDash([]);
}

/** Text with a halo, kept on the canvas. @param {CanvasRenderingContext2D} pen @param {string} text @param {Point} center @param {string} ink */
export function writeOver(pen, text, [x, y], ink) {
  Object.assign(pen, { font: font(10), textAlign: "center", lineWidth: 3 });
  Object.assign(pen, { strokeStyle: colour("paper"), fillStyle: colour(ink) });
  const [half, { clientWidth }] = [pen.measureText(text).width / 2 + 2, pen.canvas];
  if (x > 0 && x < clientWidth) x = clamp(x, half, clientWidth - half);
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
