// Panels side by side, each with its own view of every scene.

/** @import { Clock } from "./clock.js" */
/** @import { Animation } from "./animation.js" */
/** @import { Filters } from "./filters.js" */
/** @import { Point, Shape } from "./types.js" */
import { Crowd } from "./bodies.js";
import { Camera, drawGrid } from "./camera.js";
import { blank, button, el, icon, isInSight, setText, tip } from "./dom.js";
import { PRESENCE } from "./animation.js";
import { BODY_LAYERS } from "./filters.js";
import { clamp } from "./format.js";
import { drawShape, isUnder } from "./shapes.js";
import { colour, swatch } from "./theme.js";

const CORNERS = "M9 2h5v5h-1.5V3.5H9zM2 9h1.5v3.5H7V14H2z";

/** @typedef {{animation: Animation, clock: Clock, filters: Filters}} Show */

/**
 * @param {Show} show
 * @param {string[]} names One for each panel that is shown.
 * @param {(panel: number) => string} trouble What holds a panel's peer up just now, if anything.
 * @param {string[]} captions
 */
export function stage(show, names, trouble, captions = []) {
  const { animation, clock, filters } = show;
  const cameras = animation.sets.map((_, set) => new Camera(animation, set, () => clock.redraw()));
  clock.onDraw(() => {
    cameras.forEach((camera) => camera.aim(clock.elapsed, filters.shows(BODY_LAYERS.closeUp)));
  });
  const panels = names.map((name, panel) => {
    const [status, tick] = [el("span", { class: "status" }), el("span", { class: "faint" })];
    const scenes = cameras.flatMap((camera, set) => sceneOf(show, panel, set, camera));
    const enlarge = button(icon(CORNERS), "Enlarge", () => {
      enlarge.ariaPressed = `${enlarge.ariaPressed !== "true"}`;
      clock.redraw();
    });
    const head = el(
      "div",
      { class: "head" },
      swatch(panel),
      el("h3", {}, name),
      status,
      tick,
      enlarge,
    );
    const caption = captions[panel] && el("p", { class: "caption" }, captions[panel]);
    clock.onDraw(() => {
      const { frame, isPastEnd } = animation.frameAt(clock.elapsed);
      const { ticks, presence } = animation.panels[panel];
      setText(tick, ticks[frame] >= 0 ? `tick ${ticks[frame]}` : "");
      setText(
        status,
        isPastEnd ? "pictures have ended" : PRESENCE[presence[frame]] || trouble(panel),
      );
    });
    return el("article", { class: "card panel", "aria-label": name }, head, ...scenes, caption);
  });
  const columns = Math.ceil(names.length / Math.ceil(names.length / 4));
  return el("div", { class: "stage", style: `--columns: ${columns}` }, ...panels);
}

/** A canvas, and the notes under it. @param {Show} show @param {number} panel @param {number} set @param {Camera} camera */
function sceneOf({ animation, clock, filters }, panel, set, camera) {
  const aspect = camera.isMeasured
    ? animation.sets.length > 1
      ? 1.6
      : 1.25
    : clamp(camera.size[0] / camera.size[1], 1.1, 2.4);
  const label = animation.sets[set].name;
  const canvas = el("canvas", {
    role: "img",
    "aria-label": label,
    style: `aspect-ratio: ${aspect}`,
  });
  const notes = el("ul", { class: "notes" });
  const tracks = animation.panels[panel].tracks.filter((track) => track.set === set);
  /** @type {Shape[]} */
  let shapes = [];
  let crowd = new Crowd(animation, [], { frame: 0, lag: 0 });
  let [drawn, noted] = ["", ""];

  clock.onDraw(() => {
    if (!isInSight(canvas)) return;
    const moment = animation.frameAt(clock.elapsed);
    const drawings = animation.drawings(panel, set, moment.frame);
    const contents = `${drawings} ${filters.version} ${colour("paper")}`;
    const view = `${camera.zoom} ${camera.center} ${camera.size} ${canvas.clientWidth} ${devicePixelRatio}`;
    const wanted = `${contents} ${view} ${tracks.length && moment.frame - moment.lag}`;
    if (wanted === drawn) return;
    drawn = wanted;

    shapes = drawings
      .flatMap((one) => animation.shapes(one))
      .filter((shape) => filters.admits(shape));
    crowd = new Crowd(animation, tracks, moment);
    const { pen, width, height } = blank(canvas);
    const lens = camera.lens(width, height);
    if (camera.isMeasured) drawGrid(pen, lens, width, height);
    shapes.forEach((shape) => drawShape(pen, shape, lens));
    crowd.draw(pen, lens, filters);
    if (contents !== noted) notes.replaceChildren(...shapes.flatMap(noteOf));
    noted = contents;
  });

  camera.attach(canvas);
  canvas.addEventListener("pointerleave", () => tip(""));
  canvas.addEventListener("pointermove", (event) => {
    const lens = camera.lens(canvas.clientWidth, canvas.clientHeight);
    /** @type {Point} */
    const pointer = [event.offsetX, event.offsetY];
    const under = shapes.filter((shape) => shape.hint && isUnder(shape, lens, pointer));
    const hints = [crowd.hint(lens, pointer), ...under.map((shape) => shape.hint).reverse()];
    tip(hints.filter(Boolean).join("\n"), event.x, event.y);
  });
  return animation.sets[set].has_notes ? [canvas, notes] : [canvas];
}

/** @param {Shape} shape */
function noteOf({ form, stroke, text }) {
  return form === "Note"
    ? el("li", { style: `border-color: ${colour(stroke ?? "faint")}` }, text)
    : [];
}
