// The keyboard, and the card that explains it.

/** @import { Clock } from "./clock.js" */
/** @import { Filters } from "./filters.js" */
import { button, el } from "./dom.js";
import { switchTheme } from "./theme.js";

/** @typedef {[shown: string, meaning: string, acts: Record<string, (event: KeyboardEvent) => void>]} Binding */

/** @param {Clock} clock @param {Filters} filters @returns {Binding[]} */
export function playbackKeys(clock, filters) {
  /** @param {number} sign @returns {(event: KeyboardEvent) => void} */
  const step = (sign) => (event) => clock.step(sign * (event.shiftKey ? clock.rate : 1));
  const [slower, faster] = [-1, 1].map((notches) => () => clock.shiftSpeed(notches));
  const [Home, End] = [clock.from, clock.to].map((time) => () => clock.stopAt(time));
  return [
    ["Space", "Play or pause", { " ": () => clock.playOrPause() }],
    ["← →", "Step a frame; with Shift, a second", { ArrowLeft: step(-1), ArrowRight: step(1) }],
    ["− +", "Slower, faster", { "-": slower, "+": faster, "=": faster }],
    ["Home End", "The start, the end", { Home, End }],
    ["M", "Switch the mode, as from footsteps to ghosts", { m: () => filters.nextMode() }],
    ["A", "Show the next ally's plans alone", { a: () => filters.nextOwner() }],
    ["Ctrl + wheel", "Zoom a picture; then drag it, and double-click to undo", {}],
  ];
}

/** Listens for the keys, and returns the button that lists them. @param {Binding[]} given */
export function bindKeys(given) {
  const card = el("dialog", { "aria-label": "Keys" });
  const showCard = () => (card.open ? card.close() : card.showModal());
  /** @type {Binding[]} */
  const bindings = [
    ...given,
    ["T", "Light or dark", { t: switchTheme }],
    ["?", "These keys", { "?": showCard }],
  ];
  const rows = bindings.flatMap(([shown, meaning]) => [
    el("dt", {}, el("kbd", {}, shown)),
    el("dd", {}, meaning),
  ]);
  card.append(el("h2", {}, "Keys"), el("dl", {}, ...rows));
  card.addEventListener("click", () => card.close());

  addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const act = bindings.find(([, , acts]) => Object.hasOwn(acts, key))?.[2][key];
    const target = /** @type {Element} */ (event.target);
    const isTaken = target.matches("input[type=search], select");
    if (!act || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  });
  return el("span", {}, button("Keys", "The keys (?)", showCard), card);
}
