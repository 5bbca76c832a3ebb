// The streaming kernel, for adapters with subgroups of a known size. A subgroup holds one row of a
// strip, POINTS points a lane, and gets east and west by shuffles. It walks down the strip as a
// pipeline of STAGES stages, each one time step and one row behind the last, with two rows a stage
// in registers. SUBGROUPS subgroups chain through workgroup memory, so one pass over the cell
// advances DEPTH steps.
//
// A strip as wide as the mesh needs no halo in x. Otherwise strips overlap by DEPTH on each side.
//
// Constants from the host: LANES, POINTS, STAGES (at most 6), SUBGROUPS, BAND, INCREMENTAL.

const DEPTH = STAGES * SUBGROUPS;
const WIDTH = LANES * POINTS;
const HALO = select(DEPTH, 0u, WIDTH == NX);
const INNER = WIDTH - 2u * HALO;

alias Row = array<vec2f, POINTS>;
// One row for each stage. They are named, not indexed, so that they are sure to stay in registers.
struct Rows { a: Row, b: Row, c: Row, d: Row, e: Row, f: Row }

// Rows on their way to the next subgroup: one being written while the other is read.
var<workgroup> handover: array<array<array<array<vec2f, LANES>, POINTS>, 2>, SUBGROUPS - 1u>;

var<private> cell: Coefficients;
var<private> layer: u32;
var<private> lane: u32;
var<private> subgroup: u32;
// The first x of this lane within its strip, and the strip's first x and y in the mesh.
var<private> offset: u32;
var<private> origin: vec2u;
// The row that the first subgroup takes next, loaded a turn early to hide the latency.
var<private> prefetched: Row;

fn load_row(turn: u32) -> Row {
    let y = fold(i32(origin.y + turn) - i32(DEPTH), NY);
    var row: Row;
    for (var i = 0u; i < POINTS; i++) {
        let x = select(fold(i32(origin.x + offset + i) - i32(HALO), NX), offset + i, HALO == 0u);
        row[i] = textureLoad(before, vec2u(x, y), layer, 0).xy;
    }
    return row;
}

fn receive(turn: u32) -> Row {
    var row: Row;
    if subgroup == 0u {
        row = prefetched;
        prefetched = load_row(turn + 1u);
    } else {
        for (var i = 0u; i < POINTS; i++) {
            row[i] = handover[subgroup - 1u][(turn + 1u) % 2u][i][lane];
        }
    }
    return row;
}

// The turns before the first finished row leaves the pipeline.
const LATENCY = 2u * DEPTH + SUBGROUPS - 1u;

fn send(turn: u32, row: Row) {
    // Before the first finished row, and left of the strip, these wrap round to huge values.
    let y = turn - LATENCY;
    let x = offset - HALO;
    if subgroup < SUBGROUPS - 1u {
        for (var i = 0u; i < POINTS; i++) {
            handover[subgroup][turn % 2u][i][lane] = row[i];
        }
    } else if y < BAND && origin.y + y < NY {
        for (var i = 0u; i < POINTS; i++) {
            if HALO == 0u || (x + i < INNER && origin.x + x + i < NX) {
                textureStore(after, origin + vec2u(x + i, y), layer, vec4f(row[i], 0.0, 0.0));
            }
        }
    }
}

fn step_row(above: Row, centre: Row, below: Row) -> Row {
    var sides: array<vec2f, POINTS + 2u>;
    for (var i = 0u; i < POINTS; i++) {
        sides[i + 1u] = side(above[i], centre[i], below[i]);
    }
    sides[0] = subgroupShuffle(sides[POINTS], (lane + LANES - 1u) % LANES);
    sides[POINTS + 1u] = subgroupShuffle(sides[1], (lane + 1u) % LANES);
    if NEUMANN && HALO == 0u {
        sides[0] = select(sides[0], sides[1], lane == 0u);
        sides[POINTS + 1u] = select(sides[POINTS + 1u], sides[POINTS], lane == LANES - 1u);
    }
    var row: Row;
    for (var i = 0u; i < POINTS; i++) {
        let sum = neighbourhood(above[i], centre[i], below[i], sides[i], sides[i + 2u]);
        row[i] = react(cell, INCREMENTAL, centre[i], sum);
    }
    return row;
}

// Feeds one row through the stages, and returns the row that each stage took in.
fn take_turn(turn: u32, above: Rows, centre: Rows) -> Rows {
    var below: Rows;
    var row = receive(turn);
    below.a = row;
    row = step_row(above.a, centre.a, row);
    if STAGES > 1u { below.b = row; row = step_row(above.b, centre.b, row); }
    if STAGES > 2u { below.c = row; row = step_row(above.c, centre.c, row); }
    if STAGES > 3u { below.d = row; row = step_row(above.d, centre.d, row); }
    if STAGES > 4u { below.e = row; row = step_row(above.e, centre.e, row); }
    if STAGES > 5u { below.f = row; row = step_row(above.f, centre.f, row); }
    send(turn, row);
    workgroupBarrier();
    return below;
}

@compute @workgroup_size(LANES * SUBGROUPS)
fn advance(
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) subgroup_id: u32,
    @builtin(subgroup_invocation_id) lane_id: u32,
) {
    layer = jobs[group.z].layer;
    cell = cells[layer];
    lane = lane_id;
    subgroup = subgroup_id;
    offset = lane * POINTS;
    origin = group.xy * vec2u(INNER, BAND);
    prefetched = load_row(0u);

    // Three turns an iteration let the rows rotate by renaming instead of by copying.
    var first: Rows;
    var second: Rows;
    for (var turn = 0u; turn < BAND + LATENCY; turn += 3u) {
        let third = take_turn(turn, first, second);
        first = take_turn(turn + 1u, second, third);
        second = take_turn(turn + 2u, third, first);
    }
}
