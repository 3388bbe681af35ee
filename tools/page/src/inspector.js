// The state inspector: one peer's state as a tree, with what differs from another state marked.

/** @import { Pack } from "./pack.js" */
/** @import { Show } from "./stage.js" */
/** @import { Replay, StateNode, StatesData } from "./types.js" */
import { el, isInSight, menu, setText } from "./dom.js";
import { rankIn } from "./format.js";

/** The most children of one node that are listed, but for those that differ. */
const MAX_CHILDREN = 200;

/** @typedef {{tick: number, root: number, before?: number}} Taken A state, and the one before it. */

class States {
  /** @param {StatesData} data @param {Pack} pack */
  constructor(data, pack) {
    this.panels = data.panels.map((columns) => columns.map((column) => pack.column(column)));
    /** @type {(number: number) => StateNode} */
    this.node = pack.catalogue(data.nodes);
  }

  /** @param {number} peer @param {number} moment @returns {Taken | undefined} */
  at(peer, moment) {
    const [moments, ticks, roots] = this.panels[peer];
    const index = rankIn(moments, moment) - 1;
    return index < 0
      ? undefined
      : { tick: ticks[index], root: roots[index], before: roots[index - 1] };
  }
}

/** @param {Replay} data @param {Pack} pack @param {Show} show */
export function inspector(data, pack, { clock, animation }) {
  const [simulated, kept] = [data.animation.states, data.kept_states].map(
    (one) => new States(one, pack),
  );
  const choice = { peer: 0, other: -1 };
  /** The paths of the nodes that the reader has opened or closed. @type {Map<string, boolean>} */
  const folds = new Map();
  const [caption, tree] = [el("p", { class: "caption" }), el("div", { class: "tree scrolls" })];
  /** @param {"peer" | "other"} setting @returns {(value: string) => void} */
  const choose = (setting) => (value) => {
    choice[setting] = Number(value);
    clock.redraw();
  };
  /** @param {string} before @returns {[number, string][]} */
  const peers = (before) => data.peers.map((name, peer) => [peer, before + name]);
  const tools = el(
    "div",
    { class: "tools" },
    menu("Whose state", peers(""), 0, choose("peer")),
    menu(
      "Mark differences from",
      [[-1, "against its last"], ...peers("against ")],
      -1,
      choose("other"),
    ),
  );
  const element = el("div", { class: "pane" }, tools, caption, tree);

  let drawn = "";
  clock.onDraw(() => {
    if (!isInSight(element)) return;
    const { frame, isPastEnd } = animation.frameAt(clock.elapsed);
    const isKept = isPastEnd || !simulated.at(choice.peer, frame);
    const [states, moment] = isKept ? [kept, clock.elapsed * 1000] : [simulated, frame];
    const own = states.at(choice.peer, moment);
    const other = choice.other < 0 ? undefined : states.at(choice.other, moment);
    const against = choice.other < 0 ? own?.before : other?.root;
    const wanted = `${isKept} ${own?.root} ${against}`;
    const source = isKept ? "As the log kept it" : "As it was";
    const note = other && other.tick !== own?.tick ? ` The other's is of tick ${other.tick}.` : "";
    setText(
      caption,
      own
        ? `${source}${own.tick < 0 ? " when it last changed" : ` after tick ${own.tick}`}.${note}`
        : "There is no state of this peer at this moment.",
    );
    if (wanted === drawn) return;
    drawn = wanted;
    tree.replaceChildren(
      ...(own ? [branch(states, folds, "state", "", own.root, against ?? own.root)] : []),
    );
  });
  return element;
}

/**
 * @param {States} states @param {Map<string, boolean>} folds @param {string} key @param {string} path
 * @param {number} number @param {number | undefined} against
 * @returns {HTMLElement}
 */
function branch(states, folds, key, path, number, against) {
  const node = states.node(number);
  const other = against === undefined ? "nothing" : states.node(against);
  const mark = { class: number === against ? "" : "differs" };
  if (typeof node === "string") {
    const was = number !== against && typeof other === "string" && el("s", {}, other);
    return el("div", mark, el("span", { class: "faint" }, `${key}: `), node, was);
  }
  const [name, children] = node;
  /** @param {[string, number][]} list @returns {[string, number][]} */
  const keyed = (list) => list.map(([key, child], index) => [key || `${index}`, child]);
  const others = new Map(typeof other === "string" ? [] : keyed(other[1]));
  const first = states.node(children[0][1]);
  const preview =
    typeof first === "string" && first.startsWith('"') ? first : `(${children.length})`;
  const summary = el("summary", mark, key, el("span", { class: "faint" }, ` ${name} ${preview}`));
  const details = el("details", {}, summary);
  const fill = () => {
    const listed = keyed(children).filter(
      ([key, child], index) => index < MAX_CHILDREN || child !== others.get(key),
    );
    const rows = listed
      .slice(0, 2 * MAX_CHILDREN)
      .map(([key, child]) => branch(states, folds, key, `${path}/${key}`, child, others.get(key)));
    const left = children.length - rows.length;
    details.replaceChildren(summary, ...rows, left > 0 ? `and ${left} more` : "");
  };
  const depth = path.split("/").length;
  details.open = folds.get(path) ?? (depth <= 2 || (number !== against && against !== undefined));
  if (details.open) fill();
  summary.addEventListener("click", () => {
    folds.set(path, !details.open);
    fill();
  });
  return details;
}
