// Making runs with the real binary, and reading what it stores.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";

const BUILT = fileURLToPath(new URL("../../target/release/feedkill", import.meta.url));
const BINARY = resolve(process.env.FEEDKILL_BIN ?? BUILT);
const QUIETLY = ["--backend", "cpu", "--no-figures", "--progress", "none"];
const INDEX_ENTRY_BYTES = 16;
const CHECKSUM_BYTES = 4;

/** Pearson's spacing. */
export const DX = 2.5 / 256;
export const SMALL = `--size 32 --length ${32 * DX} --time 600`;

const scratch = mkdtempSync(join(tmpdir(), "feedkill-explorer-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let named = 0;
const freshPath = (ending) => join(scratch, `${named++}${ending}`);

export function feedkill(...words) {
  return execFileSync(BINARY, words, { cwd: scratch, encoding: "utf8", stdio: "pipe" });
}

export function scratchFolder(name) {
  return mkdtempSync(join(scratch, `${name}-`));
}

export function scratchFile(ending, content) {
  const path = freshPath(ending);
  writeFileSync(path, content);
  return path;
}

/** Runs `line`, which is split at its spaces, and then `words` as they are. Returns the run. */
export function simulate(line, ...words) {
  // The commands that the page shows must survive a shell.
  const dir = freshPath(" it's a run");
  feedkill(...line.split(" "), ...words, ...QUIETLY, "--out", dir);
  return dir;
}

/** Grows a run to the larger sweep of `line`. */
export function extend(dir, line) {
  feedkill(...line.split(" "), ...QUIETLY, "--extend", "--out", dir);
}

/** Runs `line` in a new folder, and names its run from there. Returns the folder. */
export function inNewFolder(line, out) {
  const cwd = scratchFolder("folder");
  execFileSync(BINARY, [...line.split(" "), ...QUIETLY, `--out=${out}`], { cwd, stdio: "pipe" });
  execFileSync(BINARY, ["explore", "--", out], { cwd, stdio: "pipe" });
  return cwd;
}

/** Hands a command that the page shows to a shell. Returns the run that it makes. */
export function rerun(command) {
  const cwd = scratchFolder("rerun");
  const script = `feedkill() { "$BINARY" "$@"; }; ${command} ${QUIETLY.join(" ")}`;
  execFileSync("sh", ["-c", script], { cwd, env: { ...process.env, BINARY }, stdio: "pipe" });
  return join(cwd, command.split(" ").at(-1));
}

const floats = (bytes) => new Float32Array(Uint8Array.from(bytes).buffer);

/** A cell's bytes in a sharded Zarr array. A shard opens with each chunk's offset and length. */
function storedChunk(array, cell) {
  const { chunk_grid: grid } = JSON.parse(readFileSync(join(array, "zarr.json"), "utf8"));
  const [cellsPerShard, ...sides] = grid.configuration.chunk_shape;
  const name = ["c", Math.floor(cell / cellsPerShard), ...sides.map(() => 0)].join(".");
  const shard = readFileSync(join(array, name));
  const entry = (cell % cellsPerShard) * INDEX_ENTRY_BYTES;
  const [offset, length] = [entry, entry + 8].map((at) => Number(shard.readBigUInt64LE(at)));
  return decompress(shard.subarray(offset, offset + length - CHECKSUM_BYTES));
}

/** A cell's final field in float32: one species after another. */
export function storedField(dir, cell = 0, species = ["u", "v"]) {
  return Float64Array.from(storedValues(join(dir, "fields.zarr"), cell, species));
}

/** The first frame of a cell's trajectory, rounded to float32: one species after another. */
export function firstFrame(dir, cell, species) {
  return Float32Array.from(storedValues(join(dir, "trajectories.zarr"), cell, species));
}

function storedValues(group, cell, species) {
  return species.flatMap((name) => {
    const array = join(group, name);
    const { data_type: type } = JSON.parse(readFileSync(join(array, "zarr.json"), "utf8"));
    const { buffer } = Uint8Array.from(storedChunk(array, cell));
    return [...(type === "float64" ? new Float64Array(buffer) : new Float32Array(buffer))];
  });
}

/** Writes a start whose (u, v) at each point is `level(x, y)`. Returns its path. */
export function startFile(nx, ny, level) {
  const values = new Float32Array(2 * nx * ny);
  for (let point = 0; point < nx * ny; point++) {
    [values[point], values[nx * ny + point]] = level(point % nx, Math.floor(point / nx));
  }
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (2, ${ny}, ${nx})}`;
  const head = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header.padEnd(0x75)}\n`, "latin1");
  return scratchFile(".npy", Buffer.concat([head, Buffer.from(values.buffer)]));
}

export function npyValues(bytes) {
  return floats(bytes.subarray(10 + bytes.readUInt16LE(8)));
}

/** What the binary wrote into a run's page, with the table as `rows` and the extras unpacked. */
export function pageData(dir) {
  const page = readFileSync(join(dir, "explorer.html"), "utf8");
  const data = JSON.parse(page.match(/id="data">(.*?)<\/script>/s)[1]);
  const unpacked = (text) => JSON.parse(gunzipSync(Buffer.from(text, "base64")));
  const columns = Object.entries(unpacked(data.cells));
  const row = (index) => Object.fromEntries(columns.map(([name, values]) => [name, values[index]]));
  return { ...data, ...unpacked(data.extras), rows: columns[0][1].map((_, index) => row(index)) };
}

/** NaN if either holds one, or is the shorter. */
export function distance(one, other) {
  const gaps = Array.from(one.length > other.length ? one : other, (_, at) => one[at] - other[at]);
  return gaps.reduce((largest, gap) => Math.max(largest, Math.abs(gap)), 0);
}
