// The live field is held on the GPU in two float32 textures that take turns as source and target.

/* global FORMULAS, MODEL, PALETTES, PROFILE, RUN, centreOf */
/* exported Simulation, Unsupported */

/** @typedef {{texture: WebGLTexture, framebuffer: WebGLFramebuffer}} Sheet */

/** A 1D run shows this many past frames. */
const HISTORY_ROWS = 384;
/** The present row of a 1D run fills this fraction of the picture, at its top. */
const PRESENT_BAND = 0.06;

/** A texel holds this many values. */
const CHANNELS = MODEL.species.length > 2 ? 4 : 2;

/** The live view cannot run in this browser, or on this mesh. The message says why. */
class Unsupported extends Error {}

/** Pads the values with zeros to whole vectors of four. @param {number[]} values */
function inFours(values) {
  return Array.from({ length: 4 * Math.ceil(values.length / 4) || 4 }, (_, at) => values[at] ?? 0);
}

/** Builds the program that runs one fragment shader over the whole target. @param {WebGL2RenderingContext} gl @param {string} name */
function programOf(gl, name) {
  const program = gl.createProgram();
  for (const kind of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, RUN.shaders[kind === gl.VERTEX_SHADER ? "cover" : name]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (gl.getProgramParameter(program, gl.LINK_STATUS)) return program;
  const log = gl.getProgramInfoLog(program);
  throw new Unsupported(`This browser could not build the ${name} shader: ${log}`);
}

class Simulation {
  /** The first of these holds the present field. @type {Sheet[]} */
  #sheets = [];
  /** This ring buffer holds the past rows of a 1D run. @type {Sheet | null} */
  #history = null;
  #rowsKept = 0;
  /** @type {WebGLSync | null} */
  #fence = null;
  /** A 1D mesh lies along x here, whichever way it lies in the run. */
  grid = { nx: 1, ny: 1, dx: 1, stencil: 5, boundary: "periodic" };
  /** This is the grid in the run's own orientation. */
  #domain = this.grid;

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
    const names = Object.keys(RUN.shaders).filter((name) => name !== "cover");
    this.programs = Object.fromEntries(names.map((name) => [name, programOf(gl, name)]));
    gl.useProgram(this.programs.display);
    gl.uniform1i(gl.getUniformLocation(this.programs.display, "palette"), 1);
    gl.activeTexture(gl.TEXTURE1);
    this.#texture(gl.RGB8, [256, 1], gl.LINEAR, [gl.CLAMP_TO_EDGE, gl.CLAMP_TO_EDGE]);
    gl.activeTexture(gl.TEXTURE0);
  }

  /** Chooses the program for the next draws. @param {string} name @param {Record<string, number | number[]>} uniforms */
  #use(name, uniforms) {
    const { gl, programs } = this;
    gl.useProgram(programs[name]);
    for (const [key, value] of Object.entries(uniforms)) {
      const location = gl.getUniformLocation(programs[name], key);
      if (typeof value === "number") gl.uniform1f(location, value);
      else if (value.length === 2) gl.uniform2fv(location, value);
      else gl.uniform4fv(location, value);
    }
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

  /** @param {Point} size @param {Point} wraps @returns {Sheet} */
  #sheet(size, wraps) {
    const { gl } = this;
    const texture = this.#texture(CHANNELS === 2 ? gl.RG32F : gl.RGBA32F, size, gl.NEAREST, wraps);
    const framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    return { texture, framebuffer };
  }

  /** @param {Sheet | null} source @param {Sheet | null} target Null is the canvas. */
  #drawInto(source, target) {
    const { gl, grid } = this;
    gl.bindTexture(gl.TEXTURE_2D, source?.texture ?? null);
    gl.bindFramebuffer(gl.FRAMEBUFFER, target?.framebuffer ?? null);
    if (target) gl.viewport(0, 0, grid.nx, grid.ny);
    else gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /** Adds the present field of a 1D run to its history. */
  keepRow() {
    this.#rowsKept++;
    this.#rewriteRow();
  }

  /** Copies the present field of a 1D run over the newest row of its history. */
  #rewriteRow() {
    const { gl } = this;
    if (!this.#history) return;
    const row = (this.#rowsKept - 1) % HISTORY_ROWS;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#sheets[0].framebuffer);
    gl.bindTexture(gl.TEXTURE_2D, this.#history.texture);
    gl.copyTexSubImage2D(gl.TEXTURE_2D, 0, 0, row, 0, 0, this.grid.nx, 1);
  }

  /** @param {Grid} grid @param {Field} field */
  load(grid, field) {
    const { gl } = this;
    const { nx, ny } = (this.grid = grid.nx === 1 ? { ...grid, nx: grid.ny, ny: 1 } : grid);
    this.#domain = grid;
    const largest = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    if (Math.max(nx, ny) > largest) {
      throw new Unsupported(
        `This browser's textures hold ${largest} points a side, and the mesh has more.`,
      );
    }
    for (const sheet of [...this.#sheets, this.#history]) {
      gl.deleteFramebuffer(sheet?.framebuffer ?? null);
      gl.deleteTexture(sheet?.texture ?? null);
    }
    const wrap = grid.boundary === "periodic" ? gl.REPEAT : gl.CLAMP_TO_EDGE;
    this.#history = ny === 1 ? this.#sheet([nx, HISTORY_ROWS], [wrap, gl.REPEAT]) : null;
    this.#sheets = [0, 1].map(() => this.#sheet([nx, ny], [wrap, wrap]));
    this.write(field);
    this.#rowsKept = 0;
    this.keepRow();
  }

  /** Replaces the present field. @param {Field} field */
  write(field) {
    const { gl, grid } = this;
    const texels = new Float32Array(CHANNELS * grid.nx * grid.ny);
    field.forEach((values, species) =>
      values.forEach((value, point) => (texels[CHANNELS * point + species] = value)),
    );
    gl.bindTexture(gl.TEXTURE_2D, this.#sheets[0].texture);
    const format = CHANNELS === 2 ? gl.RG : gl.RGBA;
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, grid.nx, grid.ny, format, gl.FLOAT, texels);
  }

  /**
   * Takes one frame's steps.
   * @param {State} state
   * @param {number[]} walls Each species' value there, if they are fixed.
   * @param {number} dt
   */
  advance({ values, spatial, speed }, walls, dt) {
    const { nx, ny, dx, stencil, boundary } = this.grid;
    const name = spatial ? "spatial_step" : "step";
    const inputs = centreOf(values, this.#domain);
    this.#use(name, {
      weights: stencil === 5 ? [1, 0] : [4 / 6, 1 / 6],
      dx,
      dt,
      sides: inFours(inputs.sides),
      fixed_ends: [nx, ny].map((len) => Number(boundary === "dirichlet" && len > 1)),
      walls: inFours(walls),
      turned: Number(this.#domain.nx !== nx),
      trace: PROFILE.denormalGuard ?? 0,
      constants: inFours(FORMULAS.constants[name](inputs)),
    });
    for (let step = 0; step < speed; step++) {
      this.#drawInto(this.#sheets[0], this.#sheets[1]);
      this.#sheets.reverse();
    }
  }

  /**
   * @param {Point} from
   * @param {Point} to As shares of the domain, from its bottom left.
   * @param {number} radius
   * @param {number[]} level
   */
  paint(from, to, radius, level) {
    const { nx, ny, boundary } = this.grid;
    this.#use("brush", {
      from: [from[0] * nx, from[1] * ny],
      to: [to[0] * nx, to[1] * ny],
      radius,
      level: inFours(level),
      period: boundary === "periodic" ? [nx, ny] : [0, 0],
    });
    this.#drawInto(null, this.#sheets[0]);
    this.#rewriteRow();
  }

  /** @returns {Field} */
  read() {
    const { gl, grid } = this;
    const points = grid.nx * grid.ny;
    const texels = new Float32Array(4 * points);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#sheets[0].framebuffer);
    gl.readPixels(0, 0, grid.nx, grid.ny, gl.RGBA, gl.FLOAT, texels);
    return MODEL.species.map((_, species) =>
      new Float32Array(points).map((zero, point) => texels[4 * point + species]),
    );
  }

  /**
   * @param {string} palette
   * @param {{species: number[], ends: number[], relief: number}} look See the display shader.
   */
  display(palette, look) {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE1);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, 256, 1, gl.RGB, gl.UNSIGNED_BYTE, PALETTES[palette]);
    gl.activeTexture(gl.TEXTURE0);
    const filled = this.#history ? this.#rowsKept / HISTORY_ROWS : 1;
    this.#use("display", {
      ...look,
      relief: this.#history ? 0 : look.relief,
      turn: filled % 1,
      unfilled: 1 - filled,
      band: this.#history ? PRESENT_BAND : 0,
    });
    this.#drawInto(this.#history ?? this.#sheets[0], null);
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
