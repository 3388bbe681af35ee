// What `tools/src/view` writes into a page. Times are in seconds, unless a comment says otherwise.

/** @typedef {[start: number, count: number, order: number]} Packed A column of whole numbers. */
/** @typedef {[start: number, count: number]} Listed A catalogue: lines of JSON. */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {number[]} Box The least x and y, and the greatest. */
/** @typedef {string | {Series: number} | {Rgb: number[]}} Ink */

/**
 * @typedef {object} Shape
 * @property {"Circle" | "Polygon" | "Line" | "Arrow" | "Label" | "Badge" | "Note"} form
 * @property {Point[]} points
 * @property {number} radius
 * @property {string} text
 * @property {Point[] | null} copies
 * @property {Ink | null} fill
 * @property {Ink | null} stroke
 * @property {number} width
 * @property {number} opacity
 * @property {boolean} is_dashed
 * @property {string} hint
 * @property {string} layer
 * @property {string} mode
 * @property {string} owner
 */

/**
 * @typedef {object} Look
 * @property {Ink} ink
 * @property {number} radius
 * @property {boolean} is_hostile
 * @property {boolean} is_true
 * @property {string} caption
 * @property {number | null} gauge
 * @property {Point | null} goal
 * @property {string | null} target
 */

/**
 * @typedef {object} SetData What all panels' scenes of one name share.
 * @property {string} name
 * @property {boolean} is_measured
 * @property {[Point, Point] | null} bounds
 * @property {boolean} has_notes
 * @property {[name: string, isOn: boolean][]} layers
 * @property {string[]} modes
 * @property {string[]} owners
 */

/**
 * @typedef {object} PanelData
 * @property {{set: number, frames: Packed, drawings: Packed}[]} sheets
 * @property {({set: number, name: string, first_frame: number, parts: number}
 *   & Record<"x" | "y" | "facing" | "updates" | "looks", Packed>)[]} tracks
 * @property {Packed} ticks
 * @property {Packed} presence
 */

/** @typedef {{panels: [moments: Packed, ticks: Packed, roots: Packed][], nodes: Listed}} StatesData */
/** @typedef {string | [name: string, children: [key: string, node: number][]]} StateNode */

/**
 * @typedef {object} AnimationData
 * @property {number} rate
 * @property {number} frames
 * @property {SetData[]} sets
 * @property {PanelData[]} panels
 * @property {Listed} props Shapes, lists of shapes, and looks.
 * @property {StatesData} states Its moments are frames.
 */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} note
 * @property {string} svg
 * @property {[name: string, ink: number | null, isJoined: boolean][]} legend
 * @property {[x: number, y: number, hint: string, command: string][]} spots
 * @property {[left: number, right: number, top: number, bottom: number] | null} timeline
 */

/**
 * @typedef {object} Outcome
 * @property {boolean} passed
 * @property {string} digest
 * @property {{invariant: string, time_s: number, message: string, details: string[]}[]} violations
 * @property {{expectation: string, held: boolean, found: string}[]} expectations
 * @property {string[]} remarks
 * @property {Record<string, number | null>} metrics
 */

/**
 * @typedef {Record<"times" | "ticks" | "texts" | "peers" | "moves", Packed> & {
 *   catalogue: Listed,
 *   handovers: {time: number, from: number, to: number, what: string}[],
 *   printed: Packed[],
 * }} EventsData Its times are in hundredths of a millisecond from the start of the span. `printed`
 *   has, for each peer, the numbers of the events that are lines of its program's output.
 */

/**
 * @typedef {object} Replay
 * @property {"replay"} kind
 * @property {string} title
 * @property {string[]} facts
 * @property {string[]} notices
 * @property {boolean} has_programs Whether its peers were unmodified programs, which have consoles.
 * @property {string[]} peers
 * @property {string[]} lanes
 * @property {string} scenario
 * @property {[number, number]} span
 * @property {number | null} failure
 * @property {Outcome | null} outcome
 * @property {Chart[]} charts
 * @property {EventsData} events
 * @property {{from: number, to: number, sent: Packed, delays: Packed, lanes: Packed}[]} links In ms.
 * @property {Packed[]} stalls For each peer, starts and ends by turns, in tenths of a millisecond.
 * @property {AnimationData} animation
 * @property {StatesData} kept_states Its moments are in milliseconds.
 */

/**
 * @typedef {object} Section
 * @property {string} title
 * @property {string} note
 * @property {string} text
 * @property {Chart[]} charts
 * @property {{head: string[], rows: [cells: string[], command: string][]} | null} table
 */

/**
 * @typedef {object} Report
 * @property {"report"} kind
 * @property {string} title
 * @property {string[]} facts
 * @property {Section[]} sections
 * @property {{animation: AnimationData, span: [number, number], names: string[], captions: string[]} | null} race
 */

export {};
