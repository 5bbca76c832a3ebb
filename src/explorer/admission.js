// The page refuses the same values of the parameters as the program does.

/* global MODEL, centreOf, derivedValues, eigenvalues, formatNumber, show, transportAt */
/* exported admit, objectionTo */

/** Diffusion that varies in space is checked at up to this many mesh points along each axis. */
const DIFFUSION_PROBES = 17;

/** @param {Grid} grid @returns {number[][]} */
function probePositions({ nx, ny, nz = 1, dx }) {
  const [xs, ys, zs] = [nx, ny, nz].map((points) => {
    const length = Math.min(points, MODEL.varies ? DIFFUSION_PROBES : 1);
    const stride = (points - 1) / Math.max(length - 1, 1);
    return Array.from({ length }, (_, index) => (Math.round(index * stride) + 0.5) * dx);
  });
  return xs.flatMap((x) => ys.flatMap((y) => zs.map((z) => [x, y, z])));
}

/** Finds an eigenvalue that is not 0 and whose real part is not positive. @param {Matrix} diffusion */
function illPosedEigenvalue(diffusion) {
  const rounding = 1e-12 * Math.max(...diffusion.map((row, at) => Math.abs(row[at])));
  return eigenvalues(diffusion).find(
    ([re, im]) => re < -rounding || (re <= rounding && im > rounding),
  );
}

/** Says why these parameters are not allowed, or returns "" if they are. @param {number[]} values @param {Grid} grid */
function objectionTo(values, grid) {
  const derived = derivedValues(values);
  const negative = MODEL.parameters.find(({ flag }, at) => flag && derived[at] < 0);
  if (negative) return `${negative.name} cannot be negative.`;
  for (const position of probePositions(grid)) {
    const { diffusion, advection } = transportAt({ ...centreOf(values, grid), position });
    if (![diffusion, ...advection].flat(2).every(Number.isFinite)) {
      return "A coefficient of diffusion or advection would not be finite.";
    }
    const [re, im] = illPosedEigenvalue(diffusion) ?? [];
    if (re === undefined) continue;
    const eigenvalue = formatNumber(re) + (im ? ` ± ${formatNumber(im)}i` : "");
    return `The diffusion matrix would have the eigenvalue ${eigenvalue}, so the equations would be ill-posed.`;
  }
  return "";
}

/** Tells whether the live view may take these values. If not, the page says why. @param {Store} store @param {number[]} values */
function admit({ table, state }, values) {
  const objection = objectionTo(values, table.grid(state.row));
  show("refusal", objection && `That value is refused. ${objection}`);
  return !objection;
}
