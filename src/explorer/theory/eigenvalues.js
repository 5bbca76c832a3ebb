// These functions compute the eigenvalues of small matrices.

/* global cheapest */
/* exported complexEigenvalues, eigenvalues, spectralRadius */

/** @typedef {Point[][]} ComplexMatrix It is a list of rows, and each entry is [re, im]. */

const MOST_QR_STEPS = 200;
/** Every so many steps the shift is moved, since a symmetry can stall the QR iteration. */
const EXCEPTIONAL_SHIFT = 10;
/** An imaginary part under this fraction of the modulus is rounding error of a double real root. */
const REAL = 1e-7;

/** @type {(a: Point, b: Point) => Point} */
const complexProduct = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
/** Returns a + factor b. @type {(a: Point, b: Point, factor?: number) => Point} */
const complexSum = (a, b, factor = 1) => [a[0] + factor * b[0], a[1] + factor * b[1]];
/** @type {(a: Point) => Point} */
const conjugate = ([re, im]) => [re, -im];
/** @type {(a: Point) => number} */
const modulus = ([re, im]) => Math.hypot(re, im);

/**
 * Returns the eigenvalue of the trailing 2 by 2 block that is nearer to the last diagonal entry.
 * @param {ComplexMatrix} matrix
 */
function wilkinsonShift(matrix) {
  const [[a, b], [c, d]] = matrix.slice(-2).map((row) => row.slice(-2));
  const half = complexProduct(complexSum(a, d, -1), [0.5, 0]);
  const square = complexSum(complexProduct(half, half), complexProduct(b, c));
  const [size, angle] = [Math.sqrt(modulus(square)), Math.atan2(square[1], square[0]) / 2];
  /** @type {Point} */
  const root = [size * Math.cos(angle), size * Math.sin(angle)];
  const [one, other] = [1, -1].map((sign) => complexSum(half, root, sign));
  return complexSum(d, modulus(one) < modulus(other) ? one : other);
}

/**
 * Overwrites x with c* x + s* y, and y with c y - s x. It allocates nothing, since it is the inner loop.
 * @param {Point} x @param {Point} y @param {Point} c @param {Point} s
 */
function rotate(x, y, c, s) {
  const re = c[0] * x[0] + c[1] * x[1] + (s[0] * y[0] + s[1] * y[1]);
  const im = c[0] * x[1] - c[1] * x[0] + (s[0] * y[1] - s[1] * y[0]);
  const lower = c[0] * y[0] - c[1] * y[1] - (s[0] * x[0] - s[1] * x[1]);
  y[1] = c[0] * y[1] + c[1] * y[0] - (s[0] * x[1] + s[1] * x[0]);
  y[0] = lower;
  x[0] = re;
  x[1] = im;
}

/**
 * Factors A - shift I = QR by Givens rotations, and overwrites A with RQ + shift I.
 * @param {ComplexMatrix} matrix @param {Point} shift
 */
function qrStep(matrix, shift) {
  matrix.forEach((row, at) => (row[at] = complexSum(row[at], shift, -1)));
  const rotations = [];
  for (let i = 0; i < matrix.length; i++) {
    for (let j = i + 1; j < matrix.length; j++) {
      const [upper, lower] = [matrix[i], matrix[j]];
      const [x, y] = [upper[i], lower[i]];
      if (y[0] === 0 && y[1] === 0) continue;
      const norm = Math.hypot(x[0], x[1], y[0], y[1]);
      /** @type {Point[]} */
      const [c, s] = [
        [x[0] / norm, x[1] / norm],
        [y[0] / norm, y[1] / norm],
      ];
      for (let at = i; at < matrix.length; at++) rotate(upper[at], lower[at], c, s);
      lower[i] = [0, 0];
      rotations.push({ i, j, c: conjugate(c), s: conjugate(s) });
    }
  }
  for (const { i, j, c, s } of rotations) {
    for (const row of matrix) rotate(row[i], row[j], c, s);
  }
  matrix.forEach((row, at) => (row[at] = complexSum(row[at], shift)));
}

/** Returns the 1-norms of a row and of its column, without the diagonal. @param {ComplexMatrix} matrix @param {number} at */
function couplings(matrix, at) {
  const sums = [0, 0];
  for (let to = 0; to < matrix.length; to++) {
    if (to === at) continue;
    sums[0] += Math.abs(matrix[at][to][0]) + Math.abs(matrix[at][to][1]);
    sums[1] += Math.abs(matrix[to][at][0]) + Math.abs(matrix[to][at][1]);
  }
  return sums;
}

/** Scales each row against its column, so that the units of the species cost no digits. @param {ComplexMatrix} matrix */
function balance(matrix) {
  for (let sweep = 0; sweep < 2 * matrix.length; sweep++) {
    matrix.forEach((own, at) => {
      const [across, down] = couplings(matrix, at);
      const factor = 2 ** Math.round(Math.log2(across / down) / 2);
      if (factor === 1 || !(factor > 0 && factor < Infinity)) return;
      matrix[at] = own.map((entry) => complexProduct(entry, [1 / factor, 0]));
      for (const row of matrix) row[at] = complexProduct(row[at], [factor, 0]);
    });
  }
}

/**
 * Uses the shifted QR iteration. A diagonal entry is an eigenvalue once the rest of its row or
 * column is negligible, so those of a triangular matrix are exact. All are NaN if an entry is.
 * @param {Matrix} real @param {Matrix} [imaginary] @returns {Point[]}
 */
function complexEigenvalues(real, imaginary) {
  /** @type {ComplexMatrix} */
  let matrix = real.map((row, at) => row.map((entry, to) => [entry, imaginary?.[at][to] ?? 0]));
  balance(matrix);
  const found = [];
  for (let step = 1; matrix.length > 0 && step <= MOST_QR_STEPS; step++) {
    const sizes = matrix.map((_, at) => couplings(matrix, at));
    const norm = Math.max(...matrix.map((row, at) => Math.max(...sizes[at], modulus(row[at]))));
    if (!Number.isFinite(norm)) break;
    const isolated = sizes.findLastIndex((pair) => Math.min(...pair) <= Number.EPSILON * norm);
    if (isolated >= 0) {
      found.push(matrix[isolated][isolated]);
      matrix = matrix.toSpliced(isolated, 1).map((row) => row.toSpliced(isolated, 1));
    } else {
      const nudge = step % EXCEPTIONAL_SHIFT ? 0 : sizes[sizes.length - 1][0];
      qrStep(matrix, complexSum(wilkinsonShift(matrix), [0.6, 0.8], nudge));
    }
  }
  return matrix.length === 0 ? found : real.map(() => [NaN, NaN]);
}

/** @param {Matrix} matrix @returns {Point[]} */
function eigenvaluesOfTwoByTwo([[a, b], [c, d]]) {
  const mean = (a + d) / 2;
  const discriminant = ((a - d) / 2) ** 2 + b * c;
  const root = Math.sqrt(Math.abs(discriminant));
  if (discriminant < 0) return [[mean, root]];
  // The smaller one comes from the determinant, in the form that does not cancel.
  const larger = mean + (mean < 0 ? -root : root);
  return [larger, larger && (a * d - b * c) / larger].map((re) => [re, 0]);
}

/**
 * Keeps one of each conjugate pair. A value that is its own nearest conjugate is real.
 * @param {Point[]} values Those of a real matrix. @returns {Point[]}
 */
function withoutConjugates(values) {
  if (values.length === 0) return [];
  const [first, ...rest] = values.toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const [re, im] = [first[0], Math.abs(first[1])];
  const twin = cheapest([first, ...rest], (it) => modulus(complexSum(it, conjugate(first), -1)));
  if (twin === first || !(im > REAL * modulus(first))) return [[re, 0], ...withoutConjugates(rest)];
  return [[re, im], ...withoutConjugates(rest.filter((other) => other !== twin))];
}

/**
 * Returns each as [re, im], by falling real part. A conjugate pair appears once, with im > 0.
 * @param {Matrix} matrix
 */
function eigenvalues(matrix) {
  const values =
    matrix.length === 2
      ? eigenvaluesOfTwoByTwo(matrix)
      : withoutConjugates(complexEigenvalues(matrix));
  return values.sort((a, b) => b[0] - a[0] || b[1] - a[1]);
}

/** @param {Matrix} matrix */
function spectralRadius(matrix) {
  return Math.max(...eigenvalues(matrix).map(modulus));
}
