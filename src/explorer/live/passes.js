// This file lays the fields of a step into textures, and assembles the shader that writes each.

/* global MODEL, RUN, SHAPE */
/* exported IS_COMPENSATED, SPECIES_SHEETS, inFours, plannedStep, shaderWith */

/**
 * A sheet is a texture that holds up to four fields. The species have the first sheets, and the
 * auxiliary fields of each pass have sheets of their own, since a pass cannot read what it writes.
 * @typedef {object} StepPlan
 * @property {number[][]} sheets The fields of each.
 * @property {{sheet: number, source: string}[]} draws Each sheet's shader, in the order of a step.
 */

/** @param {number[]} fields */
function inSheets(fields) {
  return fields.flatMap((_, at) => (at % 4 ? [] : [fields.slice(at, at + 4)]));
}

/** Steps carry their rounding errors, except under a profile, whose steps are long enough without. */
const IS_COMPENSATED = RUN.profile === null;

const SPECIES_SHEETS = inSheets([...MODEL.species.keys()]);

/** Pads the values with zeros to whole vectors of four. @param {number[]} values */
function inFours(values) {
  return Array.from({ length: 4 * Math.ceil(values.length / 4) || 4 }, (_, at) => values[at] ?? 0);
}

/** Returns the source of a shader, with these macros and SHAPED defined. @param {string} name @param {Record<string, number>} macros */
function shaderWith(name, macros = {}) {
  const lines = Object.entries({ ...macros, SHAPED: Number(SHAPE !== null) }).map(
    ([macro, value]) => `#define ${macro} ${value}`,
  );
  return RUN.shaders[name].replace("\n", ["", ...lines, ""].join("\n"));
}

/**
 * @param {Step} step @param {number} stencil
 * @param {boolean} isTurned Whether the textures' x is the domain's y, as for a line along y.
 * @returns {StepPlan}
 */
function plannedStep({ passes, is_odd, constants }, stencil, isTurned) {
  const sheets = [passes.length - 1, ...passes.slice(0, -1).keys()].flatMap((pass) =>
    inSheets(passes[pass].fields),
  );
  const sheetOf = (/** @type {number} */ field) => sheets.findIndex((it) => it.includes(field));
  const slots = is_odd.map(
    (_, field) => 4 * sheetOf(field) + sheets[sheetOf(field)].indexOf(field),
  );
  const axes = isTurned ? [1, 0] : [0, 1];
  const reading = (/** @type {number[]} */ fields, /** @type {number} */ sheet) => {
    const odd = axes.flatMap((axis) => inFours(fields.map((it) => Number(is_odd[it][axis]))));
    return `around[${sheet}] = neighbourhood(sheets[${sheet}], mat2x4(${odd}), walls[${sheet}]);`;
  };
  const draws = passes.flatMap(({ fields, statements, results }, pass) => {
    const isLast = pass === passes.length - 1;
    const read = isLast ? sheets : sheets.slice(0, sheetOf(fields[0]));
    const common = shaderWith("step", {
      SHEETS: read.length,
      CONSTANTS: Math.ceil(constants / 4) || 1,
      TURNED: Number(isTurned),
      NINE: Number(stencil === 9),
      COMPENSATED: Number(isLast && IS_COMPENSATED),
      HAS_ODD_FIELD: Number(is_odd.flat().includes(true)),
    });
    return inSheets(fields).map((own) => {
      const sheet = sheetOf(own[0]);
      const parts = [0, 1, 2, 3].map((at) => results[fields.indexOf(own[at])] ?? "0.0");
      const written = isLast ? `stepped(around[${sheet}].here, vec4(${parts}))` : `vec4(${parts})`;
      const main = [
        `const int SLOTS[] = int[](${slots});`,
        "void main() {",
        "Neighbourhood around[SHEETS];",
        ...read.map(reading),
        "vec3 position = own_position();",
        ...(SHAPE ? ["Cut cut = own_cut();"] : []),
        `${statements}next = ${written};`,
        "}",
      ];
      return { sheet, source: common + main.join("\n") };
    });
  });
  return { sheets, draws };
}
