// The page refuses the same values of the parameters as the program does.

/* global GROWS, MODEL, SHAPE, backgroundOf, centreOf, derivedValues, isDiffusion, isIllPosed,
   largestEntry, legsOf, liveGrid, reactionAt, rimOn, show, sizeAt, sweptSetting, transportAt */
/* exported admit, objectionTo */

/** Transport that varies in space is checked at up to this many mesh points along each axis. */
const TRANSPORT_PROBES = 17;

/** @param {Grid} grid @returns {number[][]} */
function probePositions({ nx, ny, nz = 1, dx }) {
  const [xs, ys, zs] = [nx, ny, nz].map((points) => {
    const length = Math.min(points, MODEL.varies ? TRANSPORT_PROBES : 1);
    const stride = (points - 1) / Math.max(length - 1, 1);
    return Array.from({ length }, (_, index) => (Math.round(index * stride) + 0.5) * dx);
  });
  return xs.flatMap((x) => ys.flatMap((y) => zs.map((z) => [x, y, z])));
}

/** Tells whether a term moves each species by its own gradient, and diffuses none backwards. @param {Term} term */
function isHarmless(term) {
  return term.matrix.every((row, at) =>
    row.every((entry, to) => (at === to ? entry >= 0 || !isDiffusion(term) : entry === 0)),
  );
}

/** Says why these parameters leave no domain, or returns "". @param {CellTable} table @param {number} row @param {number[]} values */
function objectionToDomain(table, row, values) {
  if ((sweptSetting(values, "length") ?? 1) <= 0) return "The length must be positive.";
  const ends = GROWS ? legsOf(table, row).map(({ end }) => sizeAt(values, end)) : [];
  if (!(Math.abs(sizeAt(values, 0) - 1) <= 1e-6 && ends.every((it) => it > 0 && it < Infinity))) {
    return "The factor of growth must begin at 1, and stay positive and finite.";
  }
  const state = { row, values, spatial: false, start: "" };
  const isEmpty = SHAPE && !rimOn(liveGrid({ table, state }), values)?.region.inside.includes(1);
  return isEmpty ? "No point of the mesh would lie inside the shape." : "";
}

/**
 * Says why these parameters are not allowed, or returns "" if they are.
 * @param {CellTable} table @param {number} row That of the selected cell. @param {number[]} values
 */
function objectionTo(table, row, values) {
  const derived = derivedValues(values);
  const negative = MODEL.parameters.find(
    ({ flag, setting }, at) => (flag || setting) && derived[at] < 0,
  );
  if (negative) return `${negative.name} cannot be negative.`;
  const objection = objectionToDomain(table, row, values);
  if (objection) return objection;
  const grid = table.grid(row, values);
  const inputs = centreOf(values, grid);
  const transportsAt = (/** @type {number[]} */ species) =>
    probePositions(grid).map((position) => transportAt({ ...inputs, position }, species));
  if (MODEL.reaction_diffusion) {
    const terms = transportsAt([]).flat();
    if (!terms.map(largestEntry).every(Number.isFinite)) {
      return "A coefficient of diffusion or advection would not be finite.";
    }
    if (terms.every(isHarmless)) return "";
  }
  const background = backgroundOf(table, { row, values }, grid);
  const { jacobian } = reactionAt(inputs, background);
  return transportsAt(background).some((transport) => isIllPosed({ jacobian, transport }))
    ? "The equations would be ill-posed: the shorter a wave, the faster it would grow, without limit."
    : "";
}

/** Tells whether the live view may take these values. If not, the page says why. @param {Store} store @param {number[]} values */
function admit({ table, state }, values) {
  const objection = objectionTo(table, state.row, values);
  show("refusal", objection && `That value is refused. ${objection}`);
  return !objection;
}
