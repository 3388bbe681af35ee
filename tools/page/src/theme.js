// Light and dark, the style sheet's colours for canvases, and the bar at the top of every page.

/** @import { Ink } from "./types.js" */
import { button, el, icon } from "./dom.js";

/** @type {Map<string, string>} */
const palette = new Map();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  palette.clear();
  dispatchEvent(new Event("restyle"));
}

setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));

export function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

/** @param {Ink} ink @returns {string} */
export function colour(ink) {
  if (typeof ink !== "string") {
    return "Rgb" in ink ? `rgb(${ink.Rgb})` : colour(`s${ink.Series % 8}`);
  }
  const style = () => getComputedStyle(document.documentElement);
  const found = palette.get(ink) ?? style().getPropertyValue(`--${ink.toLowerCase()}`);
  palette.set(ink, found);
  return found;
}

/** @param {number} size @param {number} weight */
export function font(size, weight = 500) {
  return `${weight} ${size}px ${colour("font")}`;
}

/** A dot in the colour of a peer or a series. @param {number} series */
export function swatch(series) {
  return el("i", { class: "swatch", style: `background: var(--s${series % 8})` });
}

/** @param {string} title @param {string[]} facts @param {Node | null} verdict @param {Node} help */
export function masthead(title, facts, verdict, help) {
  document.title = `${title} · Waylay`;
  const halfMoon = icon("M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 1.4v11.2a5.6 5.6 0 0 1 0-11.2z");
  return el(
    "header",
    {},
    el("span", { class: "brand" }, "Waylay"),
    el("h1", {}, title),
    verdict,
    el("span", { class: "facts" }, facts.join("  ·  ")),
    help,
    button(halfMoon, "Light or dark (T)", switchTheme),
  );
}
