// Looking things up in an animation: what a panel shows on a frame, and where its bodies are.

/** @import { Pack } from "./pack.js" */
/** @import { Box, AnimationData, Look, PanelData, Point, Shape } from "./types.js" */
import { clamp, rankIn } from "./format.js";

export const PRESENCE = ["", "paused", "down", "not recorded"];

/** One body on one panel. */
export class Track {
  /** @param {PanelData["tracks"][0]} data @param {Pack} pack @param {(number: number) => Look} props */
  constructor(data, pack, props) {
    this.name = data.name;
    this.set = data.set;
    this.first = data.first_frame;
    this.parts = data.parts;
    this.props = props;
    this.x = pack.column(data.x);
    this.y = pack.column(data.y);
    this.facings = pack.column(data.facing);
    this.updates = pack.column(data.updates);
    this.looks = pack.column(data.looks);
  }

  /** How it looks, if it is shown. @param {number} frame */
  look(frame) {
    const number = this.looks[frame - this.first] ?? -1;
    return number < 0 ? null : this.props(number);
  }

  /** Where it is on a frame, or `lag` frames before it. @param {number} frame @returns {Point} */
  at(frame, lag = 0) {
    const now = frame - this.first;
    const before = lag > 0 && this.looks[now - 1] >= 0 ? now - 1 : now;
    /** @param {Int32Array} of */
    const blend = (of) => (of[now] + (of[before] - of[now]) * lag) / this.parts;
    return [blend(this.x), blend(this.y)];
  }

  /** In degrees, or negative if it has no facing. @param {number} frame */
  facing(frame) {
    return this.facings[frame - this.first];
  }

  /** Whether an update arrived since the frame before. @param {number} frame */
  isUpdated(frame) {
    return this.updates[frame - this.first] > this.updates[frame - this.first - 1];
  }
}

export class Animation {
  /** @param {AnimationData} data @param {Pack} pack */
  constructor(data, pack) {
    this.rate = data.rate;
    this.frames = data.frames;
    this.sets = data.sets;
    this.props = pack.catalogue(data.props);
    this.panels = data.panels.map((panel) => ({
      ticks: pack.column(panel.ticks),
      presence: pack.column(panel.presence),
      tracks: panel.tracks.map((track) => new Track(track, pack, this.props)),
      sheets: panel.sheets.map(({ set, frames, drawings }) => ({
        set,
        frames: pack.column(frames),
        drawings: pack.column(drawings),
      })),
    }));
    /** For each set, every panel's tracks by name. @type {Map<string, Track[]>[]} */
    this.namesakes = this.sets.map(() => new Map());
    for (const track of this.panels.flatMap((panel) => panel.tracks)) {
      const named = this.namesakes[track.set];
      named.set(track.name, [...(named.get(track.name) ?? []), track]);
    }
  }

  /**
   * The first frame that is not before a moment, so that an event's effect shows at its time.
   * An animation with few frames says by how much of one the moment lags it, and is shown in between.
   * @param {number} elapsed
   */
  frameAt(elapsed) {
    const exact = elapsed * this.rate;
    const frame = Math.max(Math.ceil(exact - 1e-3), 0);
    const lag = this.rate < 60 ? clamp(frame - exact, 0, 1) : 0;
    return { frame: Math.min(frame, this.frames - 1), lag, isPastEnd: frame >= this.frames };
  }

  /** The numbers of a scene's drawings. @param {number} panel @param {number} set @param {number} frame */
  drawings(panel, set, frame) {
    const sheets = this.panels[panel].sheets.filter((sheet) => sheet.set === set);
    return sheets.flatMap(({ frames, drawings }) => drawings[rankIn(frames, frame) - 1] ?? []);
  }

  /** @param {number} drawing @returns {Shape[]} */
  shapes(drawing) {
    return this.props(drawing).map(this.props);
  }

  /**
   * The least box around where any panel has any body of a set, within two seconds of `second`.
   * @param {number} set @param {number} second @returns {Box | null}
   */
  boxAround(set, second) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    const stride = Math.ceil(this.rate / 5);
    for (const track of [...this.namesakes[set].values()].flat()) {
      for (
        let frame = (second - 2) * this.rate;
        frame <= (second + 2) * this.rate;
        frame += stride
      ) {
        if (!track.look(frame)) continue;
        track.at(frame).forEach((value, axis) => {
          box[axis] = Math.min(box[axis], value);
          box[axis + 2] = Math.max(box[axis + 2], value);
        });
      }
    }
    return box[0] <= box[2] ? box : null;
  }

  /** The track of the panel that owns this body on a frame. @param {Track} track @param {number} frame */
  truth(track, frame) {
    return this.namesakes[track.set].get(track.name)?.find((other) => other.look(frame)?.is_true);
  }
}
