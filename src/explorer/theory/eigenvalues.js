// Eigenvalues of small real matrices.

/* exported eigenvalues, spectralRadius */

const MOST_ITERATIONS = 200;
/** An imaginary part under this share of the largest root is the rounding of a real one. */
const REAL = 1e-7;

/** @type {(a: Point, b: Point) => Point} */
const complexProduct = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];

/** From the highest power down, by the method of Faddeev and LeVerrier. @param {Matrix} matrix */
function characteristicPolynomial(matrix) {
  const coefficients = [1];
  let power = matrix.map((row) => row.map(() => 0));
  for (let order = 1; order <= matrix.length; order++) {
    const shifted = power.map((row, at) => row.with(at, row[at] + coefficients[order - 1]));
    power = matrix.map((row) =>
      row.map((_, column) => row.reduce((sum, entry, at) => sum + entry * shifted[at][column], 0)),
    );
    coefficients.push(-power.reduce((trace, row, at) => trace + row[at], 0) / order);
  }
  return coefficients;
}

/** All at once, by the iteration of Durand and Kerner. @param {number[]} coefficients */
function polynomialRoots(coefficients) {
  const size = Math.max(...coefficients.slice(1).map((it, at) => Math.abs(it) ** (1 / (at + 1))));
  /** @type {Point[]} */
  const roots = coefficients
    .slice(1)
    .map((_, at) => [size * Math.cos(0.4 + 2.4 * at), size * Math.sin(0.4 + 2.4 * at)]);
  for (let count = 0, moved = size; count < MOST_ITERATIONS && moved > 1e-14 * size; count++) {
    moved = 0;
    roots.forEach((root, index) => {
      /** @type {Point[]} */
      let [value, gaps] = [
        [0, 0],
        [1, 0],
      ];
      for (const coefficient of coefficients) {
        value = complexProduct(value, root);
        value[0] += coefficient;
      }
      for (const other of roots.toSpliced(index, 1)) {
        gaps = complexProduct(gaps, [root[0] - other[0], root[1] - other[1]]);
      }
      const norm = gaps[0] ** 2 + gaps[1] ** 2 || Infinity;
      const step = complexProduct(value, [gaps[0] / norm, -gaps[1] / norm]);
      roots[index] = [root[0] - step[0], root[1] - step[1]];
      moved = Math.max(moved, Math.hypot(...step));
    });
  }
  return roots.map(([re, im]) => [re, Math.abs(im) < REAL * size ? 0 : im]);
}

/**
 * As [re, im], larger real part first. A conjugate pair is there once, with its positive part.
 * @param {Matrix} matrix
 */
function eigenvalues(matrix) {
  if (matrix.length !== 2) {
    const roots = polynomialRoots(characteristicPolynomial(matrix));
    return roots.filter(([, im]) => !(im < 0)).sort((a, b) => b[0] - a[0]);
  }
  const [[a, b], [c, d]] = matrix;
  const mean = (a + d) / 2;
  const discriminant = ((a - d) / 2) ** 2 + b * c;
  const root = Math.sqrt(Math.abs(discriminant));
  return discriminant < 0 ? [[mean, root]] : [root, -root].map((part) => [mean + part, 0]);
}

/** @param {Matrix} matrix */
function spectralRadius(matrix) {
  return Math.max(...eigenvalues(matrix).map(([re, im]) => Math.hypot(re, im)));
}
