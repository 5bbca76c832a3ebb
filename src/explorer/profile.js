// A profile is what is known about one model beyond its equations. The program writes its data into
// the page, and this file finds its code. Other files ask the profile, and never which model it is.

/* global GRAY_SCOTT, GRAY_SCOTT_CLOSED_FORMS, RUN */
/* exported PROFILE */

/**
 * Where a property is absent, the page uses a method that serves any model.
 * @typedef {object} Profile
 * @property {string} [palette] The colour map that the page opens with.
 * @property {number} [speed] The steps a frame that the page opens with.
 * @property {number} [planeUnit] A unit that serves both parameters of the plane.
 * @property {Record<string, number>} [tileSides] Along each parameter, when it has a single value.
 * @property {Pick<Scales, "ink" | "ground">} [brush]
 * @property {number} [activator] The species whose maxima are the spots.
 * @property {(values: number[]) => Point} [edge] The width of a pattern's edge, and how far the
 *   activator rises over it.
 * @property {(name: string, easel: Easel) => void} [drawStart] Draws a named start without noise.
 * @property {string[]} [generalStarts] Those that are offered even if the run does not have them.
 * @property {(values: number[]) => Theory} [theory]
 * @property {string[]} [predictedRegions] Its regions in which linear theory predicts the outcome.
 * @property {Record<string, (values: number[]) => number>} [thresholds] For each bifurcation, the
 *   value of the second of MAP_AXES at which it happens, or NaN.
 * @property {(table: CellTable, name: string) => {min: number, max: number, step: number}} [slider]
 * @property {(place: Point, cell: number[]) => number[]} [presetValues] Every parameter of a
 *   preset, from its place and the values of the selected cell.
 * @property {{least: number[], most: number[]}} [bounds] An exact solution that starts within
 *   these stays within them.
 * @property {(ranges: Point[]) => boolean} [isFlat] Whether a pattern has died out or filled the
 *   domain, from the range of each species.
 * @property {Spikes} [spikes]
 * @property {number} [denormalGuard] A step adds this to every species, as the program does, to
 *   avoid denormal numbers.
 */

/**
 * An activator that diffuses slowly forms spikes, which limit dt.
 * @typedef {object} Spikes
 * @property {number} least A value above this is a spike.
 * @property {(grid: Grid, state: State, spike: number) => number} dtLimit Euler's stability limit
 *   for spikes of this height, which is 0 for an ordinary pattern.
 * @property {(values: number[]) => boolean} areSudden Whether one can rise within a frame.
 */

/**
 * @typedef {object} Easel
 * @property {Float64Array[]} field
 * @property {Grid} grid
 * @property {number[]} values Those of the parameters.
 * @property {number} size The length that sizes the shapes.
 * @property {Random} random
 */

/** Each profile has a part that always holds, and one that needs its closed forms. */
const PROFILES = new Map([["gray-scott", [GRAY_SCOTT, GRAY_SCOTT_CLOSED_FORMS]]]);
const [ALWAYS, CLOSED_FORMS] = PROFILES.get(RUN.profile ?? "") ?? [];

/** @type {Profile} */
const PROFILE = { ...ALWAYS, ...(RUN.has_closed_forms && CLOSED_FORMS) };
