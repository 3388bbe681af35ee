// The moment that the page shows. Everything that moves is drawn from here, once a frame at most.

import { clamp } from "./format.js";

export const SPEEDS = [0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30];

export class Clock {
  speed = 1;
  isPlaying = false;
  /** @type {(() => void)[]} */
  #painters = [];
  #isDue = false;
  /** When the last frame of playback was drawn. @type {number | undefined} */
  #lastDrawn;

  /** @param {[number, number]} span @param {number} rate The frames in a second of the animation. */
  constructor([from, to], rate) {
    this.from = from;
    this.to = to;
    this.rate = rate;
    this.time = from;
    for (const cause of ["resize", "scroll", "restyle"]) {
      addEventListener(cause, () => this.redraw(), { capture: true, passive: true });
    }
  }

  /** The time since the start of the span. */
  get elapsed() {
    return this.time - this.from;
  }

  /** How far through the span `time` is, from 0 to 1. @param {number} time */
  share(time) {
    return (time - this.from) / (this.to - this.from);
  }

  /** @param {() => void} paint */
  onDraw(paint) {
    this.#painters.push(paint);
    this.redraw();
  }

  redraw() {
    if (!this.#isDue) requestAnimationFrame((now) => this.#draw(now));
    this.#isDue = true;
  }

  /** @param {number} now */
  #draw(now) {
    this.#isDue = false;
    if (this.isPlaying) {
      // A tab that was hidden goes on from where it was.
      const passed = Math.min((now - (this.#lastDrawn ?? now)) / 1000, 0.25);
      this.#lastDrawn = now;
      this.seek(this.time + passed * this.speed);
      this.isPlaying = this.time < this.to;
    }
    this.#painters.forEach((paint) => paint());
  }

  /** @param {number} time */
  seek(time) {
    this.time = clamp(time, this.from, this.to);
    this.redraw();
  }

  /** Pauses at `time`. @param {number} time */
  stopAt(time) {
    this.isPlaying = false;
    this.seek(time);
  }

  /** @param {number} frames */
  step(frames) {
    this.stopAt(this.from + (Math.round(this.elapsed * this.rate) + frames) / this.rate);
  }

  playOrPause() {
    this.isPlaying = !this.isPlaying;
    this.#lastDrawn = undefined;
    this.seek(this.isPlaying && this.time >= this.to ? this.from : this.time);
  }

  /** @param {number} notches */
  shiftSpeed(notches) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + notches, 0, SPEEDS.length - 1)];
    this.redraw();
  }
}
