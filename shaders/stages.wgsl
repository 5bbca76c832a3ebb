// Runge-Kutta steps for any equations, in one to three dimensions. src/discretise/methods.rs defines
// the symbols, and src/engine/cpu/staged.rs does the same on the CPU. One dispatch of `advance`
// takes one stage of every cell, each with coefficients of its own.
//
// Constants from the host: THREADS, PART (the points that one workgroup takes) and PARTS.

const POINTS = NX * NY * NZ;
// The registers of a cell. Stages read and write the two copies of K in turn. Between steps the first
// copy holds y1, and V holds Q.
const Y0 = 0u;
const V = 1u;
const K = 2u;
const REGISTERS = 4u;
// Where a step begins, as `job.sample` says: at the last y1, at the last y0, or at a loaded field.
const FROM_START = 1u;
const FROM_TEXTURE = 2u;
// A workgroup reports the four sums of `StepNorms::new`, the fastest rate, and the shift.
const SUMS = 4u;
const NORMS = 6u;

@group(0) @binding(8) var<storage, read_write> registers: array<Point>;
@group(0) @binding(9) var<storage, read_write> norms: array<Point>;

var<workgroup> partial: array<Point, THREADS>;

fn address(which: u32, point: u32) -> u32 {
    return (job.layer * REGISTERS + which) * POINTS + point;
}

fn place_of(point: u32) -> vec3u {
    return vec3u(point % NX, point / NX % NY, point / (NX * NY));
}

// The value of a register at `offset` points from `point`, which is at `index` of `len` along an
// axis on which neighbours are `stride` apart. Beyond a Dirichlet wall it is the odd reflection.
fn neighbour(cell: Coefficients, which: u32, point: u32, index: u32, offset: i32, len: u32, stride: u32, fixed: bool) -> Point {
    let beside = i32(index) + offset;
    let value = registers[address(which, point - index * stride + fold(beside, len) * stride)];
    return select(value, walls(cell) - value, fixed && mirror_sign(beside, len) < 0.0);
}

// The fourth-order differences along one axis, scaled as `Scheme::rates` expects: 3/4 dx^2 times the
// second derivative, and 3/2 dx times the first. Both are exactly 0 on a uniform field.
fn differences(cell: Coefficients, which: u32, point: u32, index: u32, len: u32, stride: u32, fixed: bool) -> array<Point, 2> {
    if len == 1u {
        return array<Point, 2>(Point(), Point());
    }
    let centre = registers[address(which, point)];
    let far_behind = neighbour(cell, which, point, index, -2, len, stride, fixed);
    let behind = neighbour(cell, which, point, index, -1, len, stride, fixed);
    let ahead = neighbour(cell, which, point, index, 1, len, stride, fixed);
    let far_ahead = neighbour(cell, which, point, index, 2, len, stride, fixed);
    let near = fma(Point(-2.0), centre, behind + ahead);
    let far = fma(Point(-2.0), centre, far_behind + far_ahead);
    return array<Point, 2>(fma(Point(-0.0625), far, near), fma(Point(-0.125), far_ahead - far_behind, ahead - behind));
}

@compute @workgroup_size(THREADS)
fn begin(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    for (var point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        var start = registers[address(select(K, Y0, job.sample == FROM_START), point)];
        if job.sample == FROM_TEXTURE {
            start = load_point(place_of(point).xy, place_of(point).z);
        }
        registers[address(Y0, point)] = start;
        registers[address(K, point)] = start;
        registers[address(V, point)] = Point();
    }
}

// `job.steps` is the number of stages before this one, and the job's numbers are its A and B h.
@compute @workgroup_size(THREADS)
fn advance(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    let cell = cells[job.layer];
    let source = K + job.steps % 2u;
    for (var point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        let place = place_of(point);
        let centre = registers[address(source, point)];
        let x = differences(cell, source, point, place.x, NX, 1u, FIXED_X);
        let y = differences(cell, source, point, place.y, NY, NX, FIXED_Y);
        let z = differences(cell, source, point, place.z, NZ, NX * NY, FIXED_Z);
        let rate = rates(cell, centre, x[0] + y[0] + z[0], x[1], y[1], z[1], first_profile_at(vec3i(place)));
        let velocity = fma(Point(job_number(0u)), registers[address(V, point)], rate);
        registers[address(V, point)] = velocity;
        registers[address(2u * K + 1u - source, point)] = fma(Point(job_number(1u)), velocity, centre);
    }
}

// `job.steps` is the number of stages, and the job's numbers are the weight and the two factors of Q.
@compute @workgroup_size(THREADS)
fn finish(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    let cell = cells[job.layer];
    let shift = registers[address(Y0, 0u)];
    var found: array<Point, SUMS + 1u>;
    for (var point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        let start = registers[address(Y0, point)];
        let distance = registers[address(K + job.steps % 2u, point)] - start;
        let change = job_number(0u) * distance;
        let curvature = job_number(1u) * registers[address(V, point)] + job_number(2u) * distance;
        let end = start + change;
        registers[address(K, point)] = end;
        registers[address(V, point)] = curvature;
        found[0] += curvature * curvature;
        found[1] += change * change;
        found[2] += end - shift;
        found[3] += (end - shift) * (end - shift);
        found[SUMS] = max(found[SUMS], fastest_rates(cell, end, Point(), Point(), Point(), Point(), first_profile_at(vec3i(place_of(point)))));
    }
    let first = (job.layer * PARTS + group.x) * NORMS;
    for (var norm = 0u; norm <= SUMS; norm++) {
        workgroupBarrier();
        partial[thread] = found[norm];
        for (var half = THREADS / 2u; half > 0u; half /= 2u) {
            workgroupBarrier();
            if thread < half {
                let pair = array(partial[thread], partial[thread + half]);
                partial[thread] = select(pair[0] + pair[1], max(pair[0], pair[1]), norm == SUMS);
            }
        }
        if thread == 0u {
            norms[first + norm] = partial[0];
            norms[first + SUMS + 1u] = shift;
        }
    }
}

// Writes the field at a fraction x of the last step into the texture. The job's numbers are x and
// -x (1 - x), and `job.steps` is 1 if x is 1.
@compute @workgroup_size(THREADS)
fn show(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    for (var point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        let start = registers[address(Y0, point)];
        let end = registers[address(K, point)];
        let offset = job_number(0u) * (end - start) + job_number(1u) * registers[address(V, point)];
        store_point(place_of(point).xy, place_of(point).z, select(start + offset, end, job.steps == 1u));
    }
}
