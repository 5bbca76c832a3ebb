// The terms with spatial derivatives, linearised about a uniform state. This file follows
// src/model/transport.rs.

/* global FORMULAS, MODEL, complexEigenvalues, eigenvalues, matrixIn */
/* exported isDiffusion, isDirectedAlong, largestEntry, modeRates, transportAt, transportRate */

/**
 * @typedef {Powers & {order: number, matrix: Matrix}} Term A product of operators, and the matrix
 *   with which it acts on the species.
 * @typedef {Term[]} Transport It has every term whose matrix is not zero.
 */

/**
 * These are the eigenvalues of the operators for one Fourier mode, whether exact or on a mesh.
 * @typedef {object} ModeSymbols
 * @property {number} laplacian That of -lap, which is q^2.
 * @property {number[]} first For each axis, that of -i d/dx, which is q_x.
 * @property {number[]} second For each axis, that of -d^2/dx^2, which is q_x^2.
 */

/** @param {Inputs} inputs @param {number[]} species @returns {Transport} */
function transportAt(inputs, species) {
  const entries = FORMULAS.transport({ ...inputs, species });
  const terms = MODEL.powers.map(({ laplacians, along }, at) => {
    const order = along.reduce((sum, power) => sum + power, 2 * laplacians);
    return { laplacians, along, order, matrix: matrixIn(entries, at * MODEL.species.length ** 2) };
  });
  return terms.filter((term) => largestEntry(term) !== 0);
}

/** @param {Term} term */
function largestEntry({ matrix }) {
  return Math.max(...matrix.flat().map(Math.abs));
}

/** @param {Term} term */
function isDiffusion({ laplacians, order }) {
  return laplacians === 1 && order === 2;
}

/** Tells whether some term singles out this axis. @param {Transport} transport @param {number} axis */
function isDirectedAlong(transport, axis) {
  return transport.some(({ along }) => along[axis] > 0);
}

/**
 * Returns the eigenvalues of the dispersion matrix L(q) for one mode, by falling real part.
 * @param {Linearisation} state @param {ModeSymbols} mode
 */
function modeRates({ jacobian, transport }, { laplacian, first, second }) {
  const [real, imaginary] = [1, 0].map((share) =>
    jacobian.map((row) => row.map((entry) => share * entry)),
  );
  for (const { laplacians, along, order, matrix } of transport) {
    const symbol = along.reduce(
      (product, power, axis) => product * second[axis] ** (power >> 1) * first[axis] ** (power % 2),
      (order % 4 < 2 ? 1 : -1) * laplacian ** laplacians,
    );
    const part = order % 2 ? imaginary : real;
    matrix.forEach((row, at) => row.forEach((entry, to) => (part[at][to] += symbol * entry)));
  }
  if (!imaginary.flat().some(Boolean)) return eigenvalues(real);
  return complexEigenvalues(real, imaginary).sort((a, b) => b[0] - a[0]);
}

/**
 * Returns the rate that terms of different even orders set without any reaction, or 0. For the
 * growth rate a q^2 - b q^4 it is the maximum, a^2 / (4 b).
 * @param {Transport} transport
 */
function transportRate(transport) {
  const sizes = transport
    .filter(({ order }) => order % 2 === 0)
    .map(({ order, matrix }) => [order, Math.max(...matrix.map((row, at) => Math.abs(row[at])))]);
  const balances = sizes.flatMap(([low, a]) =>
    sizes.flatMap(([high, b]) => (low < high ? a * (a / b) ** (low / (high - low)) : [])),
  );
  const least = Math.min(...balances.filter((rate) => rate > 0));
  return least < Infinity ? least / 4 : 0;
}
