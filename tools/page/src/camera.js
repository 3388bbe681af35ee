// From a scene's units to pixels. All panels share a scene's camera, so that they can be compared.

/** @import { Point, SetData } from "./types.js" */
import { clamp, figure, roundStep } from "./format.js";
import { colour, font } from "./theme.js";

/** @typedef {{matrix: DOMMatrix, scale: number, at: (point: Point) => Point}} Lens */

export class Camera {
  zoom = 1;

  /** @param {SetData} set @param {() => void} redraw */
  constructor(set, redraw) {
    const [[left, top], [right, bottom]] = set.bounds ?? [
      [0, 0],
      [1, 1],
    ];
    const least = Math.max(right - left, bottom - top) * 0.05 || 1;
    this.size = [Math.max(right - left, least), Math.max(bottom - top, least)];
    /** @type {Point} */
    this.home = [(left + right) / 2, (top + bottom) / 2];
    /** @type {Point} */
    this.center = this.home;
    this.isMeasured = set.is_measured;
    this.redraw = redraw;
  }

  /** @param {number} width @param {number} height @returns {Lens} */
  lens(width, height) {
    const margin = this.isMeasured ? 52 : 22;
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
      [this.zoom, this.center] = [1, this.home];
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
