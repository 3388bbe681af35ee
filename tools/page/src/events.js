// The event list: it keeps up with the clock, can be searched, and can follow one move.

/** @import { Clock } from "./clock.js" */
/** @import { Pack } from "./pack.js" */
/** @import { Replay } from "./types.js" */
import { button, el, isInSight, setText } from "./dom.js";
import { clamp, figure, rank } from "./format.js";
import { swatch } from "./theme.js";

/** How many rows are in the page at a time. */
const ROWS = 60;

/** Laying rows out is slow, so while the clock races the list rests for this many milliseconds. */
const REST = 200;

/** An event's time is counted in these parts of a second. */
const EVENT_PARTS = 100_000;

export class EventList {
  /** The move that is followed, or 0. */
  #move = 0;
  /** The events that match. @type {number[]} */
  #matches = [];
  /** Which of them is the first in the page, and how many have happened. */
  #first = -1;
  #happened = -1;
  #isResting = false;

  /** @param {Replay} data @param {Pack} pack @param {Clock} clock */
  constructor({ events, peers }, pack, clock) {
    this.clock = clock;
    this.names = peers;
    this.times = pack.column(events.times);
    this.ticks = pack.column(events.ticks);
    this.texts = pack.column(events.texts);
    this.peers = pack.column(events.peers);
    this.moves = pack.column(events.moves);
    /** @type {(number: number) => string} */
    this.text = pack.catalogue(events.catalogue);

    const placeholder = "Search, as in  knight -Script";
    this.search = el("input", { type: "search", "aria-label": "Search events", placeholder });
    this.search.addEventListener("input", () => this.#follow(0));
    this.count = el("span", { class: "faint" });
    this.showAll = button("Show all", "Stop following this move", () => this.#follow(0));
    this.list = el("ol", { class: "events scrolls" });
    const tools = el("div", { class: "tools" }, this.search, this.count, this.showAll);
    this.element = el("div", { class: "pane" }, tools, this.list);
    this.#follow(0);
    clock.onDraw(() => isInSight(this.element) && this.#keepUp());
  }

  /** @param {number} event */
  timeOf(event) {
    return this.clock.from + this.times[event] / EVENT_PARTS;
  }

  /** The moment that is shown, counted as `times` are. */
  now() {
    return Math.round(this.clock.elapsed * EVENT_PARTS);
  }

  /** Goes to the next event that matches, or to the one before. @param {number} direction */
  jump(direction) {
    const event = this.#matches[direction > 0 ? this.#rank(0) : this.#rank(-1) - 1];
    if (event !== undefined) this.clock.stopAt(this.timeOf(event));
  }

  /** How many matches there are up to now, give or take some parts. @param {number} slack */
  #rank(slack) {
    const limit = this.now() + slack;
    return rank(this.#matches.length, (index) => this.times[this.#matches[index]], limit);
  }

  /** Lists one move's events or, for 0, all that match the search. @param {number} move */
  #follow(move) {
    const tests = this.search.value
      .toLowerCase()
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => this.#test(word));
    this.#move = move;
    this.#matches = [];
    for (let event = 0; event < this.times.length; event++) {
      const isMatch = move ? this.moves[event] === move : tests.every((test) => test(event));
      if (isMatch) this.#matches.push(event);
    }
    setText(this.count, move ? "one move" : figure(this.#matches.length));
    this.showAll.hidden = !move;
    [this.#first, this.#happened] = [-1, -1];
    this.clock.redraw();
  }

  /** A word is looked for in an event and where it happened. `-word` must be in neither. @param {string} word */
  #test(word) {
    const isBarred = word.length > 1 && word.startsWith("-");
    const sought = isBarred ? word.slice(1) : word;
    const peers = this.names.map((name) => name.toLowerCase().includes(sought));
    /** @type {Map<number, boolean>} */
    const known = new Map();
    return (/** @type {number} */ event) => {
      const text = this.texts[event];
      if (!known.has(text)) known.set(text, this.text(text).toLowerCase().includes(sought));
      const isOnPeer = this.ticks[event] < 0 && peers[this.peers[event]];
      return Boolean(known.get(text) || isOnPeer) !== isBarred;
    };
  }

  #keepUp() {
    const happened = this.#rank(0);
    if (happened === this.#happened || (this.#isResting && this.#first >= 0)) return;
    this.#happened = happened;
    const wanted = this.#bounded(happened - ROWS / 2);
    if (this.#first < 0 || Math.abs(wanted - this.#first) > ROWS / 4) {
      this.#list(wanted);
      this.#rest();
    }
    this.#markPast();
    const rows = this.list.querySelectorAll("li");
    const latest = rows[clamp(happened - 1 - this.#first, 0, rows.length - 1)];
    const offset = latest ? latest.offsetTop - this.list.scrollTop : 0;
    if (offset < 0 || offset > this.list.clientHeight - 80) {
      this.list.scrollTop += offset - this.list.clientHeight / 2;
    }
  }

  #rest() {
    this.#isResting = true;
    setTimeout(() => {
      this.#isResting = false;
      this.clock.redraw();
    }, REST);
  }

  /** @param {number} first */
  #bounded(first) {
    return clamp(first, 0, Math.max(this.#matches.length - ROWS, 0));
  }

  #markPast() {
    this.list.querySelectorAll("li").forEach((row, index) => {
      const ahead = this.#first + index + 1 - this.#happened;
      row.className = ahead > 0 ? "future" : ahead === 0 ? "latest" : "";
    });
  }

  /** @param {number} first */
  #list(first) {
    /** @param {string} face @param {number} sign */
    const more = (face, sign) =>
      button(face, `${face} events`, () => {
        this.#list(this.#bounded(first + sign * ROWS));
        this.#markPast();
        this.list.scrollTop = sign > 0 ? 0 : this.list.scrollHeight;
      });
    this.#first = first;
    this.list.replaceChildren(
      ...(first > 0 ? [more("Earlier", -1)] : []),
      ...this.#matches.slice(first, first + ROWS).map((event) => this.#row(event)),
      ...(first + ROWS < this.#matches.length ? [more("Later", 1)] : []),
    );
  }

  /** @param {number} event */
  #row(event) {
    const [text, peer, tick] = [this.text(this.texts[event]), this.peers[event], this.ticks[event]];
    const [, name, fields] = /^([^(]*)\(?(.*?)\)?$/s.exec(text) ?? ["", text, ""];
    const place = tick >= 0 ? [`tick ${tick}`] : peer < 0 ? [] : [swatch(peer), this.names[peer]];
    const since = (this.timeOf(event) - this.timeOf(this.#matches[0])) * 1000;
    const move = this.moves[event];
    const aside = this.#move
      ? el("span", { class: "faint" }, `+${figure(since)} ms`)
      : move > 0 &&
        button("Follow", "Follow this move from submission to report", () => this.#follow(move));
    const row = el(
      "li",
      {},
      el("time", {}, this.timeOf(event).toFixed(3)),
      el("div", {}, el("b", {}, name), el("span", { class: "place" }, ...place), aside),
      el("code", {}, name === "Script" ? fields.replace("action: ", "") : fields),
    );
    row.addEventListener("click", () => this.clock.stopAt(this.timeOf(event)));
    return row;
  }
}
