// The page refuses the same values of the parameters as the program does.

/* global MODEL, backgroundOf, centreOf, derivedValues, isDiffusion, isIllPosed, largestEntry,
   reactionAt, show, transportAt */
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

/**
 * Says why these parameters are not allowed, or returns "" if they are.
 * @param {CellTable} table @param {number} row That of the selected cell. @param {number[]} values
 */
function objectionTo(table, row, values) {
  const derived = derivedValues(values);
  const negative = MODEL.parameters.find(({ flag }, at) => flag && derived[at] < 0);
  if (negative) return `${negative.name} cannot be negative.`;
  const grid = table.grid(row);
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
