// From a scene's units to pixels. All panels share a scene's camera, so that they can be compared.

/** @import { Animation } from "./animation.js" */
/** @import { Box, Point } from "./types.js" */
import { clamp, figure, roundStep } from "./format.js";
import { colour, font } from "./theme.js";

/** @typedef {{matrix: DOMMatrix, scale: number, at: (point: Point) => Point}} Lens */

export class Camera {
  zoom = 1;
  /** @type {Point} */
  center = [0, 0];
  size = [1, 1];
  /** The boxes of a close-up, by the second. @type {Map<number, Box>} */
  #boxes = new Map();

  /** @param {Animation} animation @param {number} set @param {() => void} redraw */
  constructor(animation, set, redraw) {
    this.animation = animation;
    this.set = set;
    this.redraw = redraw;
    this.isMeasured = animation.sets[set].is_measured;
    this.whole = animation.sets[set].bounds?.flat() ?? [0, 0, 1, 1];
    this.#frame(this.whole);
  }

  /** @param {Box} box */
  #frame([left, top, right, bottom]) {
    const least = Math.max(this.whole[2] - this.whole[0], this.whole[3] - this.whole[1]) / 20 || 1;
    this.size = [Math.max(right - left, least), Math.max(bottom - top, least)];
    this.center = [(left + right) / 2, (top + bottom) / 2];
  }

  /**
   * Shows the whole scene, or glides along with its bodies. A reader who has zoomed is left alone.
   * @param {number} elapsed @param {boolean} isCloseUp
   */
  aim(elapsed, isCloseUp) {
    if (this.zoom > 1) return;
    if (!isCloseUp || !this.isMeasured) return this.#frame(this.whole);
    const [before, after] = [0, 1].map((later) => {
      const second = Math.floor(elapsed) + later;
      const box =
        this.#boxes.get(second) ?? this.animation.boxAround(this.set, second) ?? this.whole;
      this.#boxes.set(second, box);
      return box;
    });
    this.#frame(before.map((edge, side) => edge + (after[side] - edge) * (elapsed % 1)));
  }

  /** @param {number} width @param {number} height @returns {Lens} */
  lens(width, height) {
    const margin = this.isMeasured ? 64 : 22;
    const fit = Math.min((width - margin) / this.size[0], (height - margin) / this.size[1]);
    const scale =
      Math.max(Math.min(fit, this.isMeasured ? Infinity : Math.max(width, height) / 7), 1e-9) *
      this.zoom;
    const down = this.isMeasured ? -scale : scale;
    const [x, y] = [width / 2 - this.center[0] * scale, height / 2 - this.center[1] * down];
    const matrix = new DOMMatrix([scale, 0, 0, down, x, y]);
    return { matrix, scale, at: (point) => [point[0] * scale + x, point[1] * down + y] };
  }

  /** Lets the pointer zoom and pan on a canvas. @param {HTMLCanvasElement} canvas */
  attach(canvas) {
    /** @param {number} x @param {number} y */
    const under = (x, y) =>
      this.lens(canvas.clientWidth, canvas.clientHeight).matrix.inverse().transformPoint({ x, y });
    /** Moves so that `held` comes under the pointer. @param {DOMPoint} held @param {MouseEvent} event */
    const drag = (held, event) => {
      const now = under(event.offsetX, event.offsetY);
      this.center = [this.center[0] + held.x - now.x, this.center[1] + held.y - now.y];
      this.redraw();
    };
    canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        const held = under(event.offsetX, event.offsetY);
        this.zoom = clamp(this.zoom * Math.exp(-clamp(event.deltaY, -30, 30) / 100), 1, 200);
        drag(held, event);
      },
      { passive: false },
    );
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1 || this.zoom === 1) return;
      drag(under(event.offsetX - event.movementX, event.offsetY - event.movementY), event);
    });
    canvas.addEventListener("dblclick", () => {
      this.zoom = 1;
      this.redraw();
    });
  }
}

/** @param {CanvasRenderingContext2D} pen @param {Lens} lens @param {number} width @param {number} height */
export function drawGrid(pen, { scale, at }, width, height) {
  const step = roundStep(36 / scale);
  const [pixels, [x, y]] = [step * scale, at([0, 0])];
  pen.fillStyle = colour("grid");
  for (let left = x % pixels; left < width; left += pixels)
    pen.fillRect(Math.round(left), 0, 1, height);
  for (let top = y % pixels; top < height; top += pixels)
    pen.fillRect(0, Math.round(top), width, 1);
  Object.assign(pen, { fillStyle: colour("faint"), font: font(10), textAlign: "left" });
  pen.fillRect(8, height - 10, pixels, 1.5);
  pen.fillText(`${figure(step)} ${step === 1 ? "unit" : "units"}`, 14 + pixels, height - 9);
}
