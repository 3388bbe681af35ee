// The page of a log, put together.

/** @import { Pack } from "./pack.js" */
/** @import { Mark } from "./transport.js" */
/** @import { Replay } from "./types.js" */
import { chartGrid } from "./charts.js";
import { Clock } from "./clock.js";
import { button, el, part } from "./dom.js";
import { EventList } from "./events.js";
import { Animation } from "./animation.js";
import { Filters } from "./filters.js";
import { inspector } from "./inspector.js";
import { bindKeys, playbackKeys } from "./keys.js";
import { networkLanes } from "./lanes.js";
import { banners, resultPane, verdictPill } from "./outcome.js";
import { consoles } from "./output.js";
import { stage } from "./stage.js";
import { masthead } from "./theme.js";
import { Traffic } from "./traffic.js";
import { transport } from "./transport.js";

/** A stall is shown on the overview if it lasts this many milliseconds. */
const LONG_STALL = 50;

/** @param {Replay} data @param {Pack} pack */
export function replayPage(data, pack) {
  const animation = new Animation(data.animation, pack);
  const clock = new Clock(data.span, animation.rate);
  const show = { animation, clock, filters: new Filters(animation, clock) };
  const [traffic, events] = [new Traffic(data, pack), new EventList(data, pack, clock)];
  const goToFailure = () => data.failure !== null && clock.stopAt(data.failure);
  goToFailure();

  /** @param {number} peer */
  const trouble = (peer) => {
    const cut = traffic.cutFrom(peer, clock.elapsed * 1000).map((other) => data.peers[other]);
    const stalled = traffic.isStalled(peer, clock.elapsed * 1000) ? ["stalled"] : [];
    return [...stalled, ...(cut.length ? [`cut off from ${cut.join(", ")}`] : [])].join(", ");
  };
  const main = el(
    "main",
    {},
    ...banners(data, clock),
    animation.frames > 0 &&
      (!data.has_programs || data.animation.sets.length > 0) &&
      part("Peers", show.filters.controls(), stage(show, data.peers, trouble)),
    data.has_programs && consoles(data, pack, events, show, trouble),
    networkLanes(data, traffic, show),
    part("Charts", [], chartGrid(data.charts, clock)),
  );
  const { side, open } = tabs(clock, {
    Events: events.element,
    ...(data.has_programs ? {} : { State: inspector(data, pack, show) }),
    Result: resultPane(data.outcome),
    Scenario: el("pre", { class: "scrolls" }, data.scenario),
  });
  const search = () => {
    open("Events");
    events.search.focus();
  };
  const help = bindKeys([
    ...playbackKeys(clock, show.filters),
    [
      "N P",
      "The next event in the list, the one before",
      { n: () => events.jump(1), p: () => events.jump(-1) },
    ],
    ["F", "The failure", { f: goToFailure }],
    ["/", "Search the events", { "/": search }],
  ]);
  const bar = transport(clock, show.filters, {
    jump: (direction) => events.jump(direction),
    marks: () => marksOf(data, events, traffic),
  });
  const head = masthead(data.title, data.facts, verdictPill(data.outcome), help);
  return el("div", { class: "replay" }, head, main, side, bar);
}

/** @param {Clock} clock @param {Record<string, HTMLElement>} panes */
function tabs(clock, panes) {
  const names = Object.keys(panes);
  const buttons = names.map((name) => button(name, name, () => open(name)));
  /** @param {string} chosen */
  const open = (chosen) => {
    names.forEach((name, index) => {
      panes[name].hidden = name !== chosen;
      buttons[index].ariaPressed = `${name === chosen}`;
    });
    clock.redraw();
  };
  open(names[0]);
  return { side: el("aside", {}, el("nav", {}, ...buttons), ...Object.values(panes)), open };
}

/**
 * The overview's rows: events, long stalls, and outages with the failure.
 * @param {Replay} data @param {EventList} events @param {Traffic} traffic
 * @returns {Generator<Mark>}
 */
function* marksOf({ span: [start, end], failure }, events, traffic) {
  const pixel = (end - start) / 2000;
  for (let event = 0, last = -Infinity; event < events.times.length; event++) {
    const time = events.timeOf(event);
    if (time - last >= pixel) yield { from: (last = time), to: time, ink: "faint", row: 0 };
  }
  for (const [from, to] of traffic.stalls.flat()) {
    if (to - from < LONG_STALL) continue;
    yield { from: start + from / 1000, to: start + to / 1000, ink: "warn", row: 1 };
  }
  for (const [from, to] of traffic.outages.flatMap(({ stretches }) => stretches)) {
    yield { from: start + from / 1000, to: start + to / 1000, ink: "bad", row: 2 };
  }
  if (failure !== null)
    yield { from: failure - 3 * pixel, to: failure + 3 * pixel, ink: "bad", row: 2 };
}
