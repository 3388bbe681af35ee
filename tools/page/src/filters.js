// What the reader has chosen to see: layers, a mode, and one owner's shapes.

/** @import { Clock } from "./clock.js" */
/** @import { Animation } from "./animation.js" */
/** @import { Shape } from "./types.js" */
import { button, el, menu } from "./dom.js";

/** The switches that the page itself has for bodies. */
export const BODY_LAYERS = {
  paths: "Paths",
  truth: "True path",
  aims: "Goals",
  closeUp: "Close up",
};

export class Filters {
  owner = "";
  /** Counts changes, so that a picture can tell whether to draw again. */
  version = 0;

  /** @param {Animation} animation @param {Clock} clock */
  constructor(animation, clock) {
    this.clock = clock;
    this.modes = [...new Set(animation.sets.flatMap((set) => set.modes))];
    this.owners = [...new Set(animation.sets.flatMap((set) => set.owners))];
    this.mode = this.modes[0] ?? "";
    this.defaults = new Map(animation.sets.flatMap((set) => set.layers));
    if (animation.namesakes.some((named) => named.size > 0)) {
      const { paths, truth, aims, closeUp } = BODY_LAYERS;
      const tracks = animation.panels.flatMap((panel) => panel.tracks);
      const hasAims = tracks.some((track) => track.look(track.first)?.is_hostile);
      const isMeasured = animation.sets.some((set) => set.is_measured);
      [paths, truth, ...(hasAims ? [aims] : []), ...(isMeasured ? [closeUp] : [])].forEach((name) =>
        this.defaults.set(name, true),
      );
    }
    this.layers = new Map(this.defaults);
  }

  /** @param {string} layer */
  shows(layer) {
    return this.layers.get(layer) ?? true;
  }

  /** @param {Shape} shape */
  admits({ layer, mode, owner }) {
    const isOwned = !owner || !this.owner || owner === this.owner;
    return this.shows(layer) && (!mode || mode === this.mode) && isOwned;
  }

  /** @param {() => void} change */
  #alter(change) {
    change();
    this.version++;
    this.clock.redraw();
  }

  nextMode() {
    const next = this.modes[this.modes.indexOf(this.mode) + 1];
    this.#alter(() => (this.mode = next ?? this.modes[0] ?? ""));
  }

  nextOwner() {
    this.#alter(() => (this.owner = this.owners[this.owners.indexOf(this.owner) + 1] ?? ""));
  }

  /** What differs from the defaults, for a link. */
  saved() {
    const flipped = [...this.layers].filter(([name, isOn]) => isOn !== this.defaults.get(name));
    return [
      ["mode", this.mode === this.modes[0] ? "" : this.mode],
      ["owner", this.owner],
      ...flipped.map(([name]) => ["flip", name]),
    ].filter(([, value]) => value);
  }

  /** @param {URLSearchParams} wishes */
  restore(wishes) {
    this.#alter(() => {
      this.mode = this.modes.find((mode) => mode === wishes.get("mode")) ?? this.modes[0] ?? "";
      this.owner = this.owners.find((owner) => owner === wishes.get("owner")) ?? "";
      const flipped = wishes.getAll("flip");
      this.defaults.forEach((isOn, name) => this.layers.set(name, isOn !== flipped.includes(name)));
    });
  }

  controls() {
    /** @param {string} name @param {string} label @param {() => boolean} isOn @param {() => void} change */
    const toggle = (name, label, isOn, change) => {
      const element = button(name, label, () => this.#alter(change));
      this.clock.onDraw(() => (element.ariaPressed = `${isOn()}`));
      return element;
    };
    const modes = this.modes.map((mode) =>
      toggle(
        mode,
        "Switch with M",
        () => this.mode === mode,
        () => (this.mode = mode),
      ),
    );
    const layers = [...this.layers.keys()].map((name) =>
      toggle(
        name,
        "Show or hide",
        () => this.shows(name),
        () => this.layers.set(name, !this.shows(name)),
      ),
    );
    /** @type {[string, string][]} */
    const choices = this.owners.map((owner) => [owner, `Only ${owner}`]);
    const owner = menu("Whose plans (A)", [["", "All allies"], ...choices], "", (chosen) =>
      this.#alter(() => (this.owner = chosen)),
    );
    this.clock.onDraw(() => owner.value !== this.owner && (owner.value = this.owner));
    return [
      modes.length > 0 && el("span", { class: "segments" }, ...modes),
      this.owners.length > 1 && owner,
      el("span", { class: "chips" }, ...layers),
    ];
  }
}
