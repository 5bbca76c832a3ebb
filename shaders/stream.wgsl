// The streaming kernel, which does temporal blocking in registers. The mesh is cut into strips
// along x and bands along y. A *team* of LANES threads holds one row of a strip, with POINTS points
// per thread. It moves down the band by one row per *turn*, as a pipeline of STAGES stages. Each
// stage is one time step ahead of the previous one and one row behind it, and keeps two rows in
// registers. TEAMS teams are chained through workgroup memory, so one pass advances DEPTH steps.
// The teams share the loading and storing of rows.
//
// A strip as wide as the mesh needs no halo in x. Otherwise strips overlap by DEPTH on each side.
//
// shuffle.wgsl or relay.wgsl follows this file, with the entry point and the exchange between lanes.
// Constants from the host: LANES, POINTS, STAGES (at most 6), TEAMS.

const DEPTH = STAGES * TEAMS;
const WIDTH = LANES * POINTS;
const HALO = select(DEPTH, 0u, WIDTH == NX);
const INNER = WIDTH - 2u * HALO;
// The points of each lane that one team loads and stores.
const SHARE = (POINTS + TEAMS - 1u) / TEAMS;
// The turns from the loading of the first row to the storing of the first finished one.
const LATENCY = 2u * DEPTH + TEAMS + 1u;

alias Row = array<Point, POINTS>;
// One row for each stage. They are named, not indexed, so that they are sure to stay in registers.
struct Rows { a: Row, b: Row, c: Row, d: Row, e: Row, f: Row }
// The neighbours to the west and east of a lane's points.
struct Ends { west: Point, east: Point }

// The input row of each team, followed by the output row, double-buffered between even and odd
// turns.
var<workgroup> handover: array<array<array<array<Point, LANES>, POINTS>, TEAMS + 1u>, 2>;

var<private> cell: Coefficients;
var<private> lane: u32;
var<private> team: u32;
// The first x and y that this workgroup outputs.
var<private> origin: vec2u;

// Which of a lane's points is the n-th of this team's share. Teams with none left repeat the last.
fn shared_point(n: u32) -> u32 {
    return min(team * SHARE + n, POINTS - 1u);
}

fn load_share(turn: u32) -> array<Point, SHARE> {
    let y = fold(i32(origin.y + turn) - i32(DEPTH), NY);
    var share: array<Point, SHARE>;
    for (var n = 0u; n < SHARE; n++) {
        let offset = lane * POINTS + shared_point(n);
        let x = select(fold(i32(origin.x + offset) - i32(HALO), NX), offset, HALO == 0u);
        share[n] = load_point(vec2u(x, y), 0u);
    }
    return share;
}

fn store_share(turn: u32) {
    // Before the first finished row, and left of the strip, y and x wrap round to huge values.
    let y = turn - LATENCY;
    if y < min(job.band, NY - origin.y) {
        for (var n = 0u; n < SHARE; n++) {
            let x = lane * POINTS + shared_point(n) - HALO;
            let point = handover[(turn + 1u) % 2u][TEAMS][shared_point(n)][lane];
            if HALO == 0u || x < min(INNER, NX - origin.x) {
                store_point(origin + vec2u(x, y), 0u, point);
            }
        }
    }
}

fn step_row(turn: u32, stage: u32, above: Row, centre: Row, below: Row) -> Row {
    // Where the lane's first point of `centre` lies.
    let lag = DEPTH + 2u + stage + team * (STAGES + 1u);
    let at = vec2i(origin + vec2u(lane * POINTS, turn)) - vec2i(vec2u(HALO, lag));
    var sides: array<Point, POINTS + 2u>;
    for (var i = 0u; i < POINTS; i++) {
        sides[i + 1u] = side(cell, above[i], centre[i], below[i], at.y);
    }
    let ends = exchange(turn, stage, Ends(sides[1], sides[POINTS]), below);
    let walled = WALLS && HALO == 0u;
    sides[0] = select(ends.west, sides[1], walled && lane == 0u);
    sides[POINTS + 1u] = select(ends.east, sides[POINTS], walled && lane == LANES - 1u);
    var row: Row;
    for (var i = 0u; i < POINTS; i++) {
        let around = Around(above[i], centre[i], below[i], sides[i], sides[i + 2u], sides[i], sides[i + 2u], centre[i], centre[i]);
        row[i] = step_point(cell, around, vec3i(at.x + i32(i), at.y, 0));
    }
    return row;
}

// Feeds one row through the stages, and returns the row that each stage took in.
fn take_turn(turn: u32, above: Rows, centre: Rows) -> Rows {
    // The loaded row is not needed until the end of the turn, which hides the memory latency.
    var loaded = load_share(turn);
    store_share(turn);
    var row: Row;
    for (var i = 0u; i < POINTS; i++) {
        row[i] = handover[(turn + 1u) % 2u][team][i][lane];
    }

    var below: Rows;
    below.a = row;
    row = step_row(turn, 0u, above.a, centre.a, row);
    if STAGES > 1u { below.b = row; row = step_row(turn, 1u, above.b, centre.b, row); }
    if STAGES > 2u { below.c = row; row = step_row(turn, 2u, above.c, centre.c, row); }
    if STAGES > 3u { below.d = row; row = step_row(turn, 3u, above.d, centre.d, row); }
    if STAGES > 4u { below.e = row; row = step_row(turn, 4u, above.e, centre.e, row); }
    if STAGES > 5u { below.f = row; row = step_row(turn, 5u, above.f, centre.f, row); }

    for (var i = 0u; i < POINTS; i++) {
        handover[turn % 2u][team + 1u][i][lane] = row[i];
    }
    for (var n = 0u; n < SHARE; n++) {
        handover[turn % 2u][0][shared_point(n)][lane] = loaded[n];
    }
    workgroupBarrier();
    return below;
}

fn stream(group: vec3u, thread: u32) {
    job = jobs[group.z];
    cell = cells[job.layer];
    lane = thread % LANES;
    team = thread / LANES % TEAMS;
    origin = (group.xy + vec2u(0u, job.first_group)) * vec2u(INNER, job.band);

    // Unrolling three turns lets the rows rotate by renaming instead of by copying.
    var first: Rows;
    var second: Rows;
    for (var turn = 0u; turn < job.band + LATENCY; turn += 3u) {
        let third = take_turn(turn, first, second);
        first = take_turn(turn + 1u, second, third);
        second = take_turn(turn + 2u, third, first);
    }
}
