// The live field is held on the GPU in two sets of float32 textures that take turns as source and
// target.

/* global FORMULAS, IS_COMPENSATED, MODEL, PALETTES, PROFILE, RUN, SPECIES_SHEETS, centreOf, inFours,
   perAxis, plannedStep, resampled, shaderWith, shapeTextures */
/* exported HISTORY_ROWS, Simulation, Unsupported */

/**
 * @typedef {object} Sheet
 * @property {number[]} fields
 * @property {WebGLTexture} texture
 * @property {WebGLTexture | undefined} carry What rounding dropped from the step that wrote the texture.
 * @property {WebGLFramebuffer} framebuffer
 */

/**
 * @typedef {{program: WebGLProgram, locations: Map<string, WebGLUniformLocation | null>}} Program
 * @typedef {Record<string, number | number[] | Uint32Array>} Uniforms
 */

/** A 1D run shows this many past rows. */
const HISTORY_ROWS = 384;
/** The present row of a 1D run fills this fraction of the picture, at its top. */
const PRESENT_BAND = 0.06;
/** The textures of a shape have these names in the shaders, and units that no sheet takes. */
const SHAPE_UNITS = { points: 14, cuts: 15 };

/** The live view cannot run in this browser, or on this mesh. The message says why. */
class Unsupported extends Error {}

/**
 * Builds the program that runs one fragment shader over the whole target.
 * @param {WebGL2RenderingContext} gl @param {string} name @returns {Program}
 */
function programOf(gl, name, source = shaderWith(name)) {
  const program = gl.createProgram();
  for (const kind of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, kind === gl.VERTEX_SHADER ? RUN.shaders.cover : source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    const log = gl.getProgramInfoLog(program);
    throw new Unsupported(`This browser could not build the ${name} shader: ${log}`);
  }
  gl.useProgram(program);
  for (const [sampler, unit] of Object.entries(SHAPE_UNITS)) {
    gl.uniform1i(gl.getUniformLocation(program, sampler), unit);
  }
  return { program, locations: new Map() };
}

/** Returns the number of values in a texel that holds these fields. @param {number[]} fields */
function channelsFor(fields) {
  return fields.length > 2 ? 4 : 2;
}

class Simulation {
  /** These hold the present field. @type {Sheet[]} */
  #present = [];
  /** A step writes the next field into these. @type {Sheet[]} */
  #spare = [];
  /** @type {Sheet[]} */
  #auxiliary = [];
  /** These ring buffers hold the past rows of a 1D run. @type {Sheet[]} */
  #history = [];
  /** This is the name of the step in `RUN.steps`, and the program that writes each of its sheets. */
  #step = { name: "", draws: /** @type {{sheet: number, program: Program}[]} */ ([]) };
  /** The programs of steps are kept by their source. @type {Map<string, Program>} */
  #built = new Map();
  #rowsKept = 0;
  /** Each row of the history has the factor by which the domain had grown. */
  #rowSizes = Array(HISTORY_ROWS).fill(1);
  /** These hold the shape, if there is one. @type {WebGLTexture[]} */
  #shapeTextures = [];
  /** @type {Region | undefined} */
  #region;
  /** @type {WebGLSync | null} */
  #fence = null;
  /** A 1D mesh lies along x here, whichever way it lies in the run. */
  mesh = { nx: 1, ny: 1, boundary: ["periodic", "periodic"] };

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw new Unsupported("The live view needs WebGL2, which this browser does not offer.");
    }
    if (!gl.getExtension("EXT_color_buffer_float")) {
      throw new Unsupported(
        "The live view needs float32 textures, which this browser cannot draw to. Half floats would give wrong patterns.",
      );
    }
    /** @type {WebGL2RenderingContext} */
    this.gl = gl;
    this.programs = { brush: programOf(gl, "brush"), display: programOf(gl, "display") };
    const { program } = this.programs.display;
    gl.useProgram(program);
    gl.uniform1i(gl.getUniformLocation(program, "palette"), 1);
    const wraps = /** @type {Point} */ ([gl.CLAMP_TO_EDGE, gl.CLAMP_TO_EDGE]);
    this.palette = this.#texture(gl.RGB8, [256, 1], gl.LINEAR, wraps);
  }

  /** Chooses the program for the next draws. @param {Program} program @param {Uniforms} uniforms */
  #use({ program, locations }, uniforms) {
    const { gl } = this;
    gl.useProgram(program);
    for (const [key, value] of Object.entries(uniforms)) {
      if (!locations.has(key)) locations.set(key, gl.getUniformLocation(program, key));
      const location = locations.get(key) ?? null;
      if (typeof value === "number") gl.uniform1f(location, value);
      else if (value instanceof Uint32Array) gl.uniform2uiv(location, value);
      else if (value.length === 2) gl.uniform2fv(location, value);
      else gl.uniform4fv(location, value);
    }
  }

  /**
   * Returns the program that writes a sheet. It reads each of the `sheets` from the texture unit of its
   * number, and their carries from the units after those.
   * @param {string} source @param {number} sheet @param {number} sheets
   */
  #passProgram(source, sheet, sheets) {
    const { gl } = this;
    const built = this.#built.get(source) ?? programOf(gl, "step", source);
    this.#built.set(source, built);
    gl.useProgram(built.program);
    gl.uniform1iv(gl.getUniformLocation(built.program, "sheets"), [...Array(sheets).keys()]);
    gl.uniform1i(gl.getUniformLocation(built.program, "carried"), sheets + sheet);
    return built;
  }

  /** @param {number} format @param {Point} size @param {number} filter @param {Point} wraps */
  #texture(format, size, filter, wraps) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, format, ...size);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, wraps[0]);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, wraps[1]);
    return texture;
  }

  /** @param {number[]} fields @param {Point} size @param {Point} wraps @returns {Sheet} */
  #sheet(fields, size, wraps, hasCarry = false) {
    const { gl } = this;
    const format = channelsFor(fields) === 2 ? gl.RG32F : gl.RGBA32F;
    const framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    const attachments = [gl.COLOR_ATTACHMENT0, ...(hasCarry ? [gl.COLOR_ATTACHMENT1] : [])];
    const [texture, carry] = attachments.map((attachment) => {
      const own = this.#texture(format, size, gl.NEAREST, wraps);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, own, 0);
      return own;
    });
    gl.drawBuffers(attachments);
    return { fields, texture, carry, framebuffer };
  }

  /** Binds each texture to the unit of its number. @param {WebGLTexture[]} textures */
  #bind(textures) {
    const { gl } = this;
    textures.forEach((texture, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, texture);
    });
  }

  /** @param {Sheet | null} target Null is the canvas. */
  #drawInto(target) {
    const { gl, mesh } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, target?.framebuffer ?? null);
    if (target) gl.viewport(0, 0, mesh.nx, mesh.ny);
    else gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /**
   * Adds the present field of a 1D run to its history, once for each of `sizes`. With none, it replaces
   * the newest row.
   * @param {number[]} sizes The factor by which the domain has grown in each row.
   */
  keepRows(sizes) {
    if (sizes.length === 0) this.#rewriteRow();
    for (const size of sizes) {
      this.#rowSizes[this.#rowsKept++ % HISTORY_ROWS] = size;
      this.#rewriteRow();
    }
  }

  /** Copies the present field of a 1D run over the newest row of its history. */
  #rewriteRow() {
    const { gl } = this;
    const row = (this.#rowsKept - 1) % HISTORY_ROWS;
    this.#history.forEach(({ texture }, at) => {
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.#present[at].framebuffer);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.copyTexSubImage2D(gl.TEXTURE_2D, 0, 0, row, 0, 0, this.mesh.nx, 1);
    });
  }

  /** @param {Grid} grid @param {Field} field @param {string} name That of the step. */
  load(grid, field, name) {
    this.#allocate(grid, name);
    this.write(field);
    this.#rowsKept = 0;
    this.keepRows([1]);
  }

  /** Goes on from a field on a finer mesh. The history of a 1D run is kept. @param {Grid} grid @param {Field} field */
  remesh(grid, field) {
    const coarse = { nx: this.mesh.nx, ny: HISTORY_ROWS };
    const past = this.#download(this.#history, coarse);
    this.#allocate(grid, this.#step.name);
    this.write(field);
    const fine = { nx: this.mesh.nx, ny: HISTORY_ROWS };
    this.#upload(this.#history, fine, resampled(past, coarse, fine));
  }

  /** Confines the field to a shape, which may be another than it had. @param {Rim} rim */
  reshape(rim) {
    const { gl } = this;
    if (this.#region) this.write(this.read());
    this.#region = rim.region;
    this.#shapeTextures.forEach((texture) => gl.deleteTexture(texture));
    this.#shapeTextures = shapeTextures(rim).map(({ size, texels }, at) => {
      gl.activeTexture(gl.TEXTURE0 + Object.values(SHAPE_UNITS)[at]);
      const wraps = perAxis((axis) => this.#wrapAlong(axis));
      const texture = this.#texture(gl.RGBA32F, size, gl.NEAREST, wraps);
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, ...size, gl.RGBA, gl.FLOAT, texels);
      return texture;
    });
    gl.activeTexture(gl.TEXTURE0);
  }

  /** This is the side of the mesh along each periodic axis, or zero between walls. */
  get #period() {
    const { nx, ny, boundary } = this.mesh;
    return [nx, ny].map((side, axis) => (boundary[axis] === "periodic" ? side : 0));
  }

  /** @param {number} axis */
  #wrapAlong(axis) {
    return this.#period[axis] ? this.gl.REPEAT : this.gl.CLAMP_TO_EDGE;
  }

  /** Builds the programs of a step, and empty sheets for a grid. @param {Grid} grid @param {string} name */
  #allocate(grid, name) {
    const { gl } = this;
    const turned = { nx: grid.ny, ny: 1, boundary: grid.boundary.toReversed() };
    const { nx, ny } = (this.mesh = grid.nx === 1 ? turned : grid);
    this.#region = undefined;
    const largest = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    if (Math.max(nx, ny) > largest) {
      throw new Unsupported(
        `This browser's textures hold ${largest} points a side, and the mesh has more.`,
      );
    }
    const { sheets, draws } = plannedStep(RUN.steps[name], grid.stencil, grid.nx !== nx);
    const programs = draws.map(({ sheet, source }) => ({
      sheet,
      program: this.#passProgram(source, sheet, sheets.length),
    }));
    this.#step = { name, draws: programs };
    for (const sheet of [this.#present, this.#spare, this.#auxiliary, this.#history].flat()) {
      gl.deleteFramebuffer(sheet.framebuffer);
      gl.deleteTexture(sheet.texture);
      gl.deleteTexture(sheet.carry ?? null);
    }
    const wraps = perAxis((axis) => this.#wrapAlong(axis));
    this.#history = (ny === 1 ? SPECIES_SHEETS : []).map((fields) =>
      this.#sheet(fields, [nx, HISTORY_ROWS], [wraps[0], gl.REPEAT]),
    );
    const onMesh = (/** @type {number[][]} */ each, hasCarry = false) =>
      each.map((fields) => this.#sheet(fields, [nx, ny], wraps, hasCarry));
    [this.#present, this.#spare] = [0, 1].map(() => onMesh(SPECIES_SHEETS, IS_COMPENSATED));
    this.#auxiliary = onMesh(sheets.slice(SPECIES_SHEETS.length));
  }

  /** Replaces the present field. @param {Field} field */
  write(field) {
    this.#upload(this.#present, this.mesh, field);
  }

  /** @param {Sheet[]} sheets @param {Pick<Grid, "nx" | "ny">} size @param {Field} field */
  #upload(sheets, { nx, ny }, field) {
    const { gl } = this;
    for (const { fields, texture, carry, framebuffer } of sheets) {
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      if (carry) gl.clearBufferfv(gl.COLOR, 1, [0, 0, 0, 0]);
      const channels = channelsFor(fields);
      const texels = new Float32Array(channels * nx * ny);
      fields.forEach((species, channel) =>
        field[species].forEach((value, point) => (texels[channels * point + channel] = value)),
      );
      gl.bindTexture(gl.TEXTURE_2D, texture);
      const format = channels === 2 ? gl.RG : gl.RGBA;
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, nx, ny, format, gl.FLOAT, texels);
    }
  }

  /**
   * Takes one frame's steps.
   * @param {Grid} grid @param {number[]} values
   * @param {number[]} walls Each species' value at Dirichlet walls, if there are any.
   * @param {{steps: number, dt: number}} frame
   * @param {(step: number) => {time: number, key: Uint32Array}} clock Gives the time and the key of each of the steps.
   */
  advance(grid, values, walls, { steps, dt }, clock) {
    const { name, draws } = this.#step;
    const { dx } = grid;
    const species = MODEL.species.map((_, at) => walls[at] ?? 0);
    const inputs = { ...centreOf(values, grid), spacing: dx, timeStep: dt, walls: species };
    const sheets = [...this.#present, ...this.#auxiliary];
    const atWalls = [...species, ...FORMULAS.atWalls[name]({ ...inputs, species })];
    const uniforms = {
      dx,
      dt,
      one: 1,
      sides: inFours(inputs.sides),
      ...clock(0),
      walls: sheets.flatMap(({ fields }) => inFours(fields.map((it) => atWalls[it]))),
      trace: PROFILE.denormalGuard ?? 0,
      constants: inFours(FORMULAS.constants[name](inputs)),
    };
    for (const { program } of draws) this.#use(program, uniforms);
    const isAutonomous = !MODEL.noisy && !MODEL.depends_on_time;
    for (let step = 0; step < steps; step++) {
      const textures = [...this.#present, ...this.#auxiliary].map(({ texture }) => texture);
      this.#bind([...textures, ...this.#present.flatMap(({ carry }) => carry ?? [])]);
      const now = isAutonomous ? {} : clock(step);
      for (const { sheet, program } of draws) {
        if (draws.length > 1 || !isAutonomous) this.#use(program, now);
        this.#drawInto(this.#spare[sheet] ?? sheets[sheet]);
      }
      [this.#present, this.#spare] = [this.#spare, this.#present];
    }
  }

  /**
   * @param {Point} from
   * @param {Point} to As shares of the domain, from its bottom left.
   * @param {number} radius
   * @param {number[]} level
   */
  paint(from, to, radius, level) {
    const { nx, ny } = this.mesh;
    for (const sheet of this.#present) {
      this.#use(this.programs.brush, {
        from: [from[0] * nx, from[1] * ny],
        to: [to[0] * nx, to[1] * ny],
        radius,
        level: inFours(sheet.fields.map((species) => level[species])),
        period: this.#period,
      });
      this.#drawInto(sheet);
    }
    this.#rewriteRow();
  }

  /** Returns the present field. A point outside a shape has the value of the nearest one inside. */
  read() {
    const field = this.#download(this.#present, this.mesh);
    this.#region?.extend(field);
    return field;
  }

  /** @param {Sheet[]} sheets @param {Pick<Grid, "nx" | "ny">} size @returns {Field} */
  #download(sheets, { nx, ny }) {
    const { gl } = this;
    const points = nx * ny;
    const texels = new Float32Array(4 * points);
    return sheets.flatMap(({ framebuffer, fields }) => {
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      gl.readPixels(0, 0, nx, ny, gl.RGBA, gl.FLOAT, texels);
      return fields.map((_, channel) =>
        new Float32Array(points).map((zero, point) => texels[4 * point + channel]),
      );
    });
  }

  /**
   * @param {string} palette
   * @param {{species: number[], ends: number[], relief: number}} look See the display shader. Its
   *   two species must share a sheet.
   * @param {{size: number, frame: number}} growth The present factor, and that which fills the picture.
   */
  display(palette, look, { size, frame }) {
    const { gl } = this;
    const isLine = this.#history.length > 0;
    const shown = (isLine ? this.#history : this.#present)[Math.floor(look.species[0] / 4)];
    this.#bind([shown.texture, this.palette]);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, 256, 1, gl.RGB, gl.UNSIGNED_BYTE, PALETTES[palette]);
    const filled = isLine ? this.#rowsKept / HISTORY_ROWS : 1;
    this.#use(this.programs.display, {
      ...look,
      species: look.species.map((species) => species % 4),
      relief: isLine ? 0 : look.relief,
      extents: inFours((isLine ? this.#rowSizes : [size]).map((it) => it / frame)),
      period: this.#period,
      turn: filled % 1,
      unfilled: 1 - filled,
      band: isLine ? PRESENT_BAND : 0,
    });
    this.#drawInto(null);
    gl.deleteSync(this.#fence);
    this.#fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  }

  /**
   * Tells whether the last frame is still being drawn. More work would make the controls lag.
   */
  isBusy() {
    const { gl } = this;
    return this.#fence && gl.getSyncParameter(this.#fence, gl.SYNC_STATUS) === gl.UNSIGNALED;
  }
}
