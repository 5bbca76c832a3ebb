// These functions evaluate the formulas that the program generated from the model.

/* global FORMULAS, MODEL */
/* exported centreOf, derivedValues, matrixIn, parameterIn, parametersOf, reactionAt, withValues */

/** @typedef {number[][]} Matrix A matrix is a list of its rows. */

/** @param {number[]} entries @param {number} first @returns {Matrix} */
function matrixIn(entries, first) {
  const { length } = MODEL.species;
  const rowFrom = (/** @type {number} */ at) => entries.slice(at, at + length);
  return MODEL.species.map((_, row) => rowFrom(first + row * length));
}

/** Returns the inputs of a formula at the centre of a grid. @param {number[]} values @param {Grid} grid @returns {Inputs} */
function centreOf(values, { nx, ny, nz = 1, dx }) {
  const sides = [nx * dx, ny * dx, nz * dx];
  return { parameters: values, species: [], sides, position: sides.map((side) => side / 2) };
}

/** @param {Inputs} inputs @param {number[]} species */
function reactionAt(inputs, species) {
  const entries = FORMULAS.reactions({ ...inputs, species });
  return { rates: entries.slice(0, species.length), jacobian: matrixIn(entries, species.length) };
}

/** Returns the numbers of the parameters that some formulas read. @param {unknown[]} formulas */
function parametersOf(...formulas) {
  const readings = String(formulas).matchAll(/inputs\.parameters\[(\d+)\]/g);
  return [...new Set(Array.from(readings, ([, index]) => Number(index)))];
}

/** @param {number[]} values @param {string} name */
function parameterIn(values, name) {
  return values[MODEL.parameters.findIndex((parameter) => parameter.name === name)];
}

/** @param {number[]} values @param {[name: string, value: number][]} changes */
function withValues(values, changes) {
  const changed = new Map(changes);
  return MODEL.parameters.map(({ name }, index) => changed.get(name) ?? values[index]);
}

/** Fills in the parameters that are derived, for the centre of the domain. @param {number[]} parameters */
function derivedValues(parameters) {
  const domain = { position: [0.5, 0.5, 0.5], sides: [1, 1, 1] };
  return FORMULAS.derivations({ parameters, species: [], ...domain });
}
