// How a run came out: the verdict, what failed, and the metrics.

/** @import { Clock } from "./clock.js" */
/** @import { Outcome, Replay } from "./types.js" */
import { button, el } from "./dom.js";
import { figure, seconds } from "./format.js";

/** @param {Outcome | null} outcome */
export function verdictPill(outcome) {
  const word = outcome ? (outcome.passed ? "✓ Passed" : "✕ Failed") : "Cut short";
  return el("span", { class: `pill ${outcome?.passed ? "good" : "bad"}` }, word);
}

/** What must be read first: failures, and what the page lacks. @param {Replay} data @param {Clock} clock */
export function banners({ outcome, notices }, clock) {
  const broken = (outcome?.violations ?? []).map(({ invariant, time_s, message, details }) =>
    el(
      "div",
      { class: "banner bad", role: "alert" },
      button(seconds(time_s), "Go to the failure (F)", () => clock.stopAt(time_s)),
      el("p", {}, el("b", {}, invariant), ` ${message}`),
      details.length > 0 && el("pre", {}, details.join("\n")),
    ),
  );
  const unmet = (outcome?.expectations ?? [])
    .filter(({ held }) => !held)
    .map(({ expectation, found }) =>
      el(
        "div",
        { class: "banner bad", role: "alert" },
        el("p", {}, el("b", {}, expectation), ` ${found}`),
      ),
    );
  return [...broken, ...unmet, ...notices.map((notice) => el("div", { class: "banner" }, notice))];
}

/** @param {Outcome | null} outcome */
export function resultPane(outcome) {
  if (!outcome) return el("p", { class: "caption" }, "The log ends before the run did.");
  const expectations = outcome.expectations.map(({ expectation, held, found }) =>
    el(
      "p",
      {},
      el("b", { class: held ? "good" : "bad" }, held ? "✓ " : "✕ "),
      el("code", {}, expectation),
      el("span", { class: "faint" }, ` ${found}`),
    ),
  );
  const metrics = Object.entries(outcome.metrics).flatMap(([name, value]) =>
    value === null ? [] : el("tr", {}, el("td", {}, name), el("td", {}, figure(value))),
  );
  return el(
    "div",
    { class: "result scrolls" },
    ...expectations,
    ...outcome.remarks.map((remark) => el("p", { class: "faint" }, remark)),
    el("table", {}, ...metrics),
    el("p", { class: "faint" }, `digest ${outcome.digest}`),
  );
}
