// What each unmodified program has printed, up to the moment that is shown.

/** @import { EventList } from "./events.js" */
/** @import { Pack } from "./pack.js" */
/** @import { Show } from "./stage.js" */
/** @import { Replay } from "./types.js" */
import { PRESENCE } from "./animation.js";
import { button, el, isInSight, part, setText } from "./dom.js";
import { figure, rank } from "./format.js";
import { swatch } from "./theme.js";

/** How many lines of one peer are in the page at a time. */
const CONSOLE_LINES = 40;

/** The most characters of a line that are shown. A search of the events sees all of it. */
const LINE_LENGTH = 1000;

/**
 * A console for each peer that prints anything.
 * @param {Replay} data @param {Pack} pack @param {EventList} events @param {Show} show
 * @param {(peer: number) => string} trouble What holds a peer up just now, if anything.
 */
export function consoles(data, pack, events, { animation, clock }, trouble) {
  const panels = data.events.printed.flatMap((column, peer) => {
    const lines = pack.column(column);
    if (lines.length === 0) return [];
    const output = new Output(lines, events);
    const [status, count] = [el("span", { class: "status" }), el("span", { class: "faint" })];
    const name = data.peers[peer];
    const head = el("div", { class: "head" }, swatch(peer), el("h3", {}, name), status, count);
    clock.onDraw(() => {
      const { frame } = animation.frameAt(clock.elapsed);
      setText(status, PRESENCE[animation.panels[peer].presence[frame]] || trouble(peer));
      const printed = rank(lines.length, (line) => events.times[lines[line]], events.now());
      setText(count, `line ${figure(printed)} of ${figure(lines.length)}`);
      if (isInSight(output.list)) output.keepUp(printed);
    });
    return el("article", { class: "card panel", "aria-label": name }, head, output.list);
  });
  const columns = Math.ceil(panels.length / Math.ceil(panels.length / 3));
  const grid = el("div", { class: "stage", style: `--columns: ${columns}` }, ...panels);
  return panels.length > 0 && part("Output", [], grid);
}

class Output {
  list = el("ol", { class: "console" });
  /** How many lines had been printed when it was last drawn. */
  #printed = -1;

  /** @param {Int32Array} lines The numbers of their events. @param {EventList} events */
  constructor(lines, events) {
    this.lines = lines;
    this.events = events;
  }

  /** @param {number} printed */
  keepUp(printed) {
    if (printed === this.#printed) return;
    this.#printed = printed;
    this.#show(printed, true);
  }

  /** Lists the lines before `end`. @param {number} end @param {boolean} isAtBottom */
  #show(end, isAtBottom) {
    const start = Math.max(end - CONSOLE_LINES, 0);
    const later = Math.min(end + CONSOLE_LINES, this.#printed);
    this.list.replaceChildren(
      ...(start > 0 ? [button("Earlier", "Earlier lines", () => this.#show(start, true))] : []),
      ...Array.from(this.lines.subarray(start, end), (event) => this.#row(event)),
      ...(later > end ? [button("Later", "Later lines", () => this.#show(later, false))] : []),
    );
    this.list.scrollTop = isAtBottom ? this.list.scrollHeight : 0;
  }

  /** @param {number} event */
  #row(event) {
    const { events } = this;
    const line = events.text(events.texts[event]).slice("Printed(".length, -1);
    const time = button(events.timeOf(event).toFixed(3), "Go to this line", () =>
      events.clock.stopAt(events.timeOf(event)),
    );
    const shown = line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line;
    return el("li", {}, time, el("samp", {}, shown));
  }
}
