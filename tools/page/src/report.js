// The page of a comparison, a sweep or a search, put together.

/** @import { Pack } from "./pack.js" */
/** @import { Report, Section } from "./types.js" */
import { chartGrid, commandBox } from "./charts.js";
import { Clock } from "./clock.js";
import { el, part } from "./dom.js";
import { Animation } from "./animation.js";
import { Filters } from "./filters.js";
import { bindKeys, playbackKeys } from "./keys.js";
import { stage } from "./stage.js";
import { masthead } from "./theme.js";
import { transport } from "./transport.js";

/** @param {Report} data @param {Pack} pack */
export function reportPage({ title, facts, sections, race }, pack) {
  const racing = race && raceOf(race, pack);
  const parts = sections.map((section) => sectionOf(section, racing?.clock ?? null));
  const head = masthead(title, facts, null, bindKeys(racing?.keys ?? []));
  return el(
    "div",
    { class: "report" },
    head,
    el("main", {}, racing?.element, ...parts),
    racing?.bar,
  );
}

/** @param {NonNullable<Report["race"]>} race @param {Pack} pack */
function raceOf({ animation: data, span, names, captions }, pack) {
  const animation = new Animation(data, pack);
  const clock = new Clock(span, animation.rate);
  // A little way in, there are paths to see even if it is not playing.
  clock.seek(clock.from + 1.5);
  const filters = new Filters(animation, clock);
  const panels = stage({ animation, clock, filters }, names, () => "", captions);
  const note = "The grey ring and the dotted path are the truth.";
  const tools = [...filters.controls(), el("span", { class: "faint" }, note)];
  const bar = transport(clock, filters, {});
  const isStill = location.hash || matchMedia("(prefers-reduced-motion: reduce)").matches;
  if (!isStill) clock.playOrPause();
  return {
    clock,
    bar,
    element: part("Side by side", tools, panels),
    keys: playbackKeys(clock, filters),
  };
}

/** @param {Section} section @param {Clock | null} clock */
function sectionOf({ title, note, text, charts, table }, clock) {
  const lines = text && el("pre", { class: "card scrolls" }, text);
  const body = [lines, table && tableOf(table), charts.length > 0 && chartGrid(charts, clock)];
  return part(title, [el("span", { class: "faint" }, note)], ...body);
}

/** @param {NonNullable<Section["table"]>} table */
function tableOf({ head, rows }) {
  const command = commandBox();
  const styles = head.map((_, column) => ({
    class: rows.some(([cells]) => /^[-\d]/.test(cells[column])) ? "" : "words",
  }));
  const lines = rows.map(([cells, line]) => {
    const row = el(
      "tr",
      line ? { tabindex: "0" } : {},
      ...cells.map((cell, column) => el("td", styles[column], cell)),
    );
    row.addEventListener("focus", () => command.show(cells[0], line));
    return row;
  });
  const heading = el(
    "thead",
    {},
    el("tr", {}, ...head.map((name, column) => el("th", styles[column], name))),
  );
  const table = el("table", {}, heading, el("tbody", {}, ...lines));
  return el("div", { class: "card" }, el("div", { class: "table" }, table), command.element);
}
