// The bar that plays, steps and scrubs, and the address that links to a moment.

/** @import { Filters } from "./filters.js" */
/** @import { Clock } from "./clock.js" */
import { SPEEDS } from "./clock.js";
import { blank, button, copyButton, el, icon, menu, setText } from "./dom.js";
import { seconds } from "./format.js";
import { colour } from "./theme.js";

/** @typedef {{from: number, to: number, ink: string, row: number}} Mark Something on the overview. */

const GLYPHS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zm6 0h4v12H9z",
  back: "M11 3v10L4 8z",
  forward: "M5 3v10l7-5z",
  previous: "M3 3h2v10H3zm10 0v10L6 8z",
  next: "M11 3h2v10h-2zM3 3v10l7-5z",
};

/**
 * @param {Clock} clock
 * @param {Filters} filters
 * @param {{jump?: (direction: number) => void, marks?: () => Iterable<Mark>}} events
 */
export function transport(clock, filters, { jump, marks }) {
  const link = followAddress(clock, filters);
  const play = button(icon(GLYPHS.play), "Play or pause (Space)", () => clock.playOrPause());
  play.className = "primary";
  const readout = el("output", { "aria-label": "Time", "aria-live": "off" });
  const speeds = SPEEDS.map((speed) => /** @type {[number, string]} */ ([speed, `${speed}×`]));
  const speed = menu("Speed", speeds, 1, (value) => (clock.speed = Number(value)));
  const range = { min: `${clock.from}`, max: `${clock.to}`, step: "any" };
  const slider = el("input", { type: "range", "aria-label": "Scrub", ...range });
  slider.addEventListener("input", () => clock.seek(slider.valueAsNumber));

  clock.onDraw(() => {
    setText(readout, seconds(clock.time));
    play.querySelector("path")?.setAttribute("d", clock.isPlaying ? GLYPHS.pause : GLYPHS.play);
    play.ariaPressed = `${clock.isPlaying}`;
    slider.value = `${clock.time}`;
    if (speed.value !== `${clock.speed}`) speed.value = `${clock.speed}`;
  });
  return el(
    "div",
    { class: "transport" },
    jump && button(icon(GLYPHS.previous), "Previous event (P)", () => jump(-1)),
    button(icon(GLYPHS.back), "Step back (←)", () => clock.step(-1)),
    play,
    button(icon(GLYPHS.forward), "Step forward (→)", () => clock.step(1)),
    jump && button(icon(GLYPHS.next), "Next event (N)", () => jump(1)),
    readout,
    el("div", { class: "scrubber" }, overview(clock, marks ?? (() => [])), slider),
    el("span", { class: "faint" }, seconds(clock.to)),
    speed,
    copyButton("Link", "Copy a link to this moment", link),
  );
}

/** @param {Clock} clock @param {() => Iterable<Mark>} marks */
function overview(clock, marks) {
  const canvas = el("canvas");
  const paint = () => {
    const { pen, width, height } = blank(canvas);
    const painted = new Map();
    for (const { from, to, ink, row } of marks()) {
      const [left, right] = [from, to].map((time) => Math.round(clock.share(time) * (width - 2)));
      if (painted.get(ink) === right) continue;
      painted.set(ink, right);
      pen.fillStyle = colour(ink);
      pen.fillRect(left, 3 + (row * (height - 4)) / 3, Math.max(right - left, 2), height / 3 - 3);
    }
  };
  new ResizeObserver(paint).observe(canvas);
  addEventListener("restyle", paint);
  return canvas;
}

/**
 * Goes where the address says, and keeps it up to date. Returns a function that gives the link.
 * @param {Clock} clock @param {Filters} filters
 */
function followAddress(clock, filters) {
  const obey = () => {
    const wishes = new URLSearchParams(location.hash.slice(1));
    const time = Number.parseFloat(wishes.get("t") ?? "");
    if (Number.isFinite(time)) clock.stopAt(time);
    filters.restore(wishes);
  };
  const link = () => {
    const wishes = new URLSearchParams([
      ["t", `${Number(clock.time.toFixed(6))}`],
      ...filters.saved(),
    ]);
    return new URL(`#${wishes}`, location.href).href;
  };
  obey();
  addEventListener("hashchange", obey);

  // Browsers limit how often the address may change, so it waits for a lull.
  let waiting = 0;
  clock.onDraw(() => {
    clearTimeout(waiting);
    waiting = window.setTimeout(() => history.replaceState(null, "", link()), 250);
  });
  return link;
}
