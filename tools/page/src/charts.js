// Charts arrive drawn. This adds their legends, the playhead, and what their points say.

/** @import { Clock } from "./clock.js" */
/** @import { Chart } from "./types.js" */
import { copyButton, el, svgEl, tip } from "./dom.js";

/** @param {Chart[]} charts @param {Clock | null} clock */
export function chartGrid(charts, clock) {
  return el("div", { class: "charts" }, ...charts.map((chart) => chartFigure(chart, clock)));
}

/** A place that shows one command at a time. */
export function commandBox() {
  const [hint, code] = [el("p"), el("code")];
  const copy = copyButton("Copy", "Copy the command", () => code.textContent ?? "");
  const element = el("div", { class: "command", hidden: "" }, el("div", {}, hint, code), copy);
  /** @param {string} about @param {string} command */
  const show = (about, command) => {
    [hint.textContent, code.textContent, element.hidden] = [about, command, !command];
  };
  return { element, show };
}

/** @param {Chart} chart @param {Clock | null} clock */
function chartFigure(chart, clock) {
  const drawn = new DOMParser().parseFromString(chart.svg, "image/svg+xml").documentElement;
  const svg = /** @type {SVGSVGElement} */ (/** @type {Element} */ (document.adoptNode(drawn)));
  ["width", "height"].forEach((name) => svg.removeAttribute(name));
  svg.ariaLabel = chart.title;
  if (chart.timeline && clock) addPlayhead(svg, chart.timeline, clock);

  const command = commandBox();
  for (const [x, y, hint, line] of chart.spots) {
    const spot = svgEl("circle", {
      class: "spot",
      cx: x,
      cy: y,
      r: 8,
      tabindex: 0,
      role: "button",
    });
    spot.ariaLabel = hint;
    spot.addEventListener("pointermove", (event) =>
      tip(`${hint}\n\n${line}`.trim(), event.x, event.y),
    );
    spot.addEventListener("pointerleave", () => tip(""));
    for (const cause of ["click", "focus"]) {
      spot.addEventListener(cause, () => command.show(hint, line));
    }
    svg.append(spot);
  }
  const caption = el("figcaption", {}, el("h3", {}, chart.title), el("p", {}, chart.note));
  return el("figure", { class: "card chart" }, caption, svg, legend(chart, svg), command.element);
}

/** Pointing at a name picks its series out. @param {Chart} chart @param {SVGSVGElement} svg */
function legend(chart, svg) {
  const series = [...svg.querySelectorAll('[stroke^="var(--s"], [fill^="var(--s"]')];
  /** @param {string | null} ink */
  const pickOut = (ink) => {
    for (const mark of series) {
      const inks = [mark.getAttribute("stroke"), mark.getAttribute("fill")];
      mark.classList.toggle("dimmed", ink !== null && !inks.includes(ink));
    }
  };
  const entries = chart.legend.map(([name, number, isJoined]) => {
    const ink = number === null ? "var(--faint)" : `var(--s${number % 8})`;
    const sample = isJoined
      ? svgEl("polyline", { points: "0,5 26,5", stroke: ink, "stroke-width": 2 })
      : svgEl("circle", { cx: 20, cy: 5, r: 4, fill: ink });
    const entry = el("span", {}, svgEl("svg", { width: 26, height: 10 }, sample), name);
    entry.addEventListener("pointerenter", () => pickOut(ink));
    entry.addEventListener("pointerleave", () => pickOut(null));
    return entry;
  });
  return el("div", { class: "legend" }, ...entries);
}

/** @param {SVGSVGElement} svg @param {number[]} plot @param {Clock} clock */
function addPlayhead(svg, [left, right, top, bottom], clock) {
  const playhead = svgEl("line", { class: "playhead", y1: top, y2: bottom });
  svg.append(playhead);
  svg.classList.add("seekable");
  clock.onDraw(() => {
    playhead.setAttribute(
      "transform",
      `translate(${left + clock.share(clock.time) * (right - left)})`,
    );
  });
  /** @param {PointerEvent} event */
  const seek = (event) => {
    if (event.buttons !== 1) return;
    const { x } = new DOMPoint(event.x, event.y).matrixTransform(svg.getScreenCTM()?.inverse());
    clock.seek(clock.from + ((x - left) / (right - left)) * (clock.to - clock.from));
  };
  svg.addEventListener("pointerdown", seek);
  svg.addEventListener("pointermove", seek);
}
