// Drawing a picture's shapes on a canvas, and finding the one under the pointer.

/** @import { Lens } from "./camera.js" */
/** @import { Point, Shape } from "./types.js" */
import { clamp } from "./format.js";
import { colour, font } from "./theme.js";

/** @type {WeakMap<Shape, Path2D>} */
const outlines = new WeakMap();

/** In the scene's units. @param {Shape} shape */
function outlineOf(shape) {
  const known = outlines.get(shape);
  if (known) return known;
  const path = new Path2D();
  for (const [right, down] of shape.copies ?? [[0, 0]]) {
    const points = shape.points.map(([x, y]) => [x + right, y + down]);
    if (shape.form === "Circle") {
      const [[x, y], radius] = [points[0], Math.abs(shape.radius)];
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 2 * Math.PI);
    } else {
      // On a path of many parts, closing one takes time in proportion to all of them.
      const closed = shape.form === "Polygon" ? [...points, ...points.slice(0, 2)] : points;
      closed.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
    }
  }
  outlines.set(shape, path);
  return path;
}

/** Where a text shape stands, in pixels. @param {Shape} shape @param {Lens} lens */
function anchors({ points: [[x, y]], copies }, lens) {
  return (copies ?? [[0, 0]]).map(([right, down]) => lens.at([x + right, y + down]));
}

/** @param {CanvasRenderingContext2D} pen @param {Shape} shape @param {Lens} lens */
export function drawShape(pen, shape, lens) {
  if (shape.form === "Note") return;
  pen.save();
  pen.globalAlpha = shape.opacity;
  pen.fillStyle = colour(shape.fill ?? "text");
  pen.strokeStyle = colour(shape.stroke ?? "text");
  pen.textAlign = "center";
  if (shape.form === "Label") {
    pen.font = font(lens.scale < 1 ? 11 : clamp(lens.scale * 0.56, 8, 13), 600);
    anchors(shape, lens).forEach(([x, y]) => pen.fillText(shape.text, x, y + 0.5));
  } else if (shape.form === "Badge") {
    anchors(shape, lens).forEach((at) => drawBadge(pen, shape.text, at));
  } else {
    drawOutline(pen, shape, lens);
  }
  pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {Shape} shape @param {Lens} lens */
function drawOutline(pen, shape, lens) {
  if (shape.form === "Arrow" && shape.points.length > 1) {
    const [from, to] = shape.points.slice(-2);
    for (const [right, down] of shape.copies ?? [[0, 0]]) {
      const [tail, head] = [from, to].map(([x, y]) => lens.at([x + right, y + down]));
      drawHead(pen, tail, head, 4 + shape.width * 1.5);
    }
  }
  const { a, d, e, f } = lens.matrix;
  pen.transform(a, 0, 0, d, e, f);
  pen.lineWidth = shape.width / lens.scale;
  if (shape.is_dashed) pen.setLineDash([3 / lens.scale, (2.5 + shape.width) / lens.scale]);
  if (shape.fill) pen.fill(outlineOf(shape));
  if (shape.stroke || !shape.fill) pen.stroke(outlineOf(shape));
}

/** @param {CanvasRenderingContext2D} pen @param {Point} from @param {Point} to @param {number} size */
function drawHead(pen, from, [x, y], size) {
  const angle = Math.atan2(y - from[1], x - from[0]);
  pen.beginPath();
  for (const turn of [0, 2.3, -2.3]) {
    pen.lineTo(x + 0.7 * size * Math.cos(angle + turn), y + 0.7 * size * Math.sin(angle + turn));
  }
  const { fillStyle } = pen;
  pen.fillStyle = pen.strokeStyle;
  pen.fill();
  pen.fillStyle = fillStyle;
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {Point} center */
function drawBadge(pen, text, [x, y]) {
  pen.font = font(9.5, 600);
  const half = Math.max(pen.measureText(text).width / 2 + 3.5, 6.5);
  const { clientWidth } = pen.canvas;
  // One that is only just over an edge is moved in, to be read.
  if (x > 0 && x < clientWidth) x = clamp(x, half + 1, clientWidth - half - 1);
  y = y > -20 ? Math.max(y, 8) : y;
  pen.beginPath();
  pen.roundRect(x - half, y - 6.5, 2 * half, 13, 6.5);
  Object.assign(pen, { fillStyle: colour("paper"), lineWidth: 1.25 });
  pen.fill();
  pen.stroke();
  pen.fillStyle = colour("text");
  pen.fillText(text, x, y + 0.5);
}

const probe = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);

/** @param {Shape} shape @param {Lens} lens @param {Point} pointer In pixels. */
export function isUnder(shape, lens, [x, y]) {
  if (shape.form === "Label" || shape.form === "Badge") {
    /** @param {Point} at */
    const isNear = (at) =>
      Math.abs(at[0] - x) < 5 + 3 * shape.text.length && Math.abs(at[1] - y) < 8;
    return anchors(shape, lens).some(isNear);
  }
  const point = lens.matrix.inverse().transformPoint({ x, y });
  probe.lineWidth = 8 / lens.scale;
  const isOpen = shape.form === "Line" || shape.form === "Arrow";
  return probe[isOpen ? "isPointInStroke" : "isPointInPath"](outlineOf(shape), point.x, point.y);
}
