// Runge-Kutta steps for any equations, in one to three dimensions. src/discretise/methods.rs defines
// the symbols, and src/engine/cpu/staged.rs does the same on the CPU. One dispatch of `advance`
// takes one pass of one stage of every cell, each with coefficients of its own.
//
// Constants from the host: THREADS, PART (the points that one workgroup takes), PARTS, SPECIES,
// AUXILIARIES, and REACH (of the differences). The host also generates `is_odd`, `twice_wall_value`,
// `take_pass` and `fastest_rates`.

const POINTS = NX * NY * NZ;
const SIDES = vec3u(NX, NY, NZ);
// The registers of a cell, each with a plane for every species. Stages read and write the two copies
// of K in turn. Between steps the first copy holds y1, and V holds Q. The auxiliary fields follow.
const Y0 = 0u;
const V = 1u;
const K = 2u;
const REGISTERS = 4u;
// Where a step begins, as `job.sample` says: at the last y1, at the last y0, or at a loaded field.
const FROM_START = 1u;
const FROM_TEXTURE = 2u;
// For each species, a workgroup reports the four sums of `StepNorms::new`, the fastest rate, and the shift.
const SUMS = 4u;
const NORMS = 6u;

@group(0) @binding(8) var<storage, read_write> registers: array<Real>;
@group(0) @binding(9) var<storage, read_write> norms: array<Real>;

var<workgroup> partial: array<Real, THREADS>;
// The point that this thread is working on, and the copy of K that it reads.
var<private> point: u32;
var<private> source: u32;

fn address(which: u32, species: u32, at: u32) -> u32 {
    return (job.layer * (REGISTERS * SPECIES + AUXILIARIES) + which * SPECIES + species) * POINTS + at;
}

fn place_of(at: u32) -> vec3u {
    return vec3u(at % NX, at / NX % NY, at / (NX * NY));
}

fn constant(index: u32) -> Real {
    return cells[job.layer].constants[index];
}

fn field_address(field: u32, at: u32) -> u32 {
    return address(select(REGISTERS - 1u, source, field < SPECIES), field, at);
}

fn value(field: u32) -> Real {
    return registers[field_address(field, point)];
}

// A field at `offset` points along `axis`. Beyond a wall, it is the even or the odd reflection.
fn neighbour(field: u32, axis: u32, offset: i32) -> Real {
    let index = place_of(point)[axis];
    let stride = vec3u(1u, NX, NX * NY)[axis];
    let beside = i32(index) + offset;
    let len = i32(SIDES[axis]);
    let folded = select(u32((beside + 2 * len) % len), fold(beside, SIDES[axis]), vec3(WALLS_X, WALLS_Y, WALLS_Z)[axis]);
    let found = registers[field_address(field, point - index * stride + folded * stride)];
    return select(found, twice_wall_value(field) - found, is_odd(field, axis) && mirror_sign(beside, SIDES[axis]) < 0.0);
}

// These differences are scaled as `Scheme::rates` expects, and are exactly 0 on a uniform field.

fn slope(field: u32, axis: u32) -> Real {
    let near = neighbour(field, axis, 1) - neighbour(field, axis, -1);
    if REACH == 1u {
        return near;
    }
    return fma(Real(-0.125), neighbour(field, axis, 2) - neighbour(field, axis, -2), near);
}

fn second(field: u32, axis: u32) -> Real {
    if SIDES[axis] == 1u {
        return Real(0.0);
    }
    let near = fma(Real(-2.0), value(field), neighbour(field, axis, -1) + neighbour(field, axis, 1));
    if REACH == 1u {
        return near;
    }
    let far = fma(Real(-2.0), value(field), neighbour(field, axis, -2) + neighbour(field, axis, 2));
    return fma(Real(-0.0625), far, near);
}

fn laplacian(field: u32) -> Real {
    return second(field, 0u) + second(field, 1u) + second(field, 2u);
}

// Twice the coefficient on a face, times the rise of the potential across it.
fn face(coefficients: array<Real, 2>, rise: Real, is_limited: bool) -> Real {
    let central = (coefficients[0] + coefficients[1]) * rise;
    if !is_limited {
        return central;
    }
    let least = real_min(4.0 * coefficients[0] * rise, Real(0.0));
    return real_max(least, real_min(real_max(4.0 * coefficients[1] * rise, Real(0.0)), central));
}

fn flux_along(factor: u32, potential: u32, is_limited: bool, axis: u32) -> Real {
    if SIDES[axis] == 1u {
        return Real(0.0);
    }
    let lower = face(array(neighbour(factor, axis, -1), value(factor)), value(potential) - neighbour(potential, axis, -1), is_limited);
    return face(array(value(factor), neighbour(factor, axis, 1)), neighbour(potential, axis, 1) - value(potential), is_limited) - lower;
}

fn flux(factor: u32, potential: u32, is_limited: bool) -> Real {
    return flux_along(factor, potential, is_limited, 0u) + flux_along(factor, potential, is_limited, 1u) + flux_along(factor, potential, is_limited, 2u);
}

// `uniform_number` of src/domain/random.rs. The step's key is in `job.sample` and `job.token`.
fn mixed(word: u32) -> u32 {
    let first = (word ^ (word >> 16u)) * 0x7feb352du;
    let second = (first ^ (first >> 15u)) * 0x846ca68bu;
    return second ^ (second >> 16u);
}

fn uniform_number(draw: u32) -> Real {
    let bits = mixed(mixed(point ^ job.sample) + job.token + draw * 0x9e3779b9u);
    return Real((bits >> 8u) | 1u) / 16777216.0;
}

fn put_auxiliary(field: u32, found: Real) {
    registers[field_address(field, point)] = found;
}

// The job's numbers are the stage's A, its B h, and its time.
fn put_rate(species: u32, rate: Real) {
    let velocity = fma(job_number(0u), registers[address(V, species, point)], rate);
    registers[address(V, species, point)] = velocity;
    registers[address(2u * K + 1u - source, species, point)] = fma(job_number(1u), velocity, value(species));
}

fn now() -> Real {
    return job_number(2u);
}

@compute @workgroup_size(THREADS)
fn begin(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    for (point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        for (var species = 0u; species < SPECIES; species++) {
            var start = registers[address(select(K, Y0, job.sample == FROM_START), species, point)];
            if job.sample == FROM_TEXTURE {
                texel_group = species / 4u;
                start = padded(load_point(place_of(point).xy, place_of(point).z))[species % 4u];
            }
            registers[address(Y0, species, point)] = start;
            registers[address(K, species, point)] = start;
            registers[address(V, species, point)] = Real(0.0);
        }
    }
}

// `job.steps` is the number of stages before this one, and `job.band` is the number of the pass.
@compute @workgroup_size(THREADS)
fn advance(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    source = K + job.steps % 2u;
    for (point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        take_pass(job.band, first_profile_at(vec3i(place_of(point))));
    }
}

fn reduced(thread: u32, own: Real, is_maximum: bool) -> Real {
    workgroupBarrier();
    partial[thread] = own;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            let pair = array(partial[thread], partial[thread + half]);
            partial[thread] = select(pair[0] + pair[1], max(pair[0], pair[1]), is_maximum);
        }
    }
    return partial[thread];
}

// `job.steps` is the number of stages. The job's numbers are the two factors of Q, the time at the end
// of the step, and the weight.
@compute @workgroup_size(THREADS)
fn finish(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    source = K;
    let end_of_part = min((group.x + 1u) * PART, POINTS);
    let first = (job.layer * PARTS + group.x) * SPECIES * NORMS;
    for (var species = 0u; species < SPECIES; species++) {
        let shift = registers[address(Y0, species, 0u)];
        var sums = vec4<Real>();
        for (point = group.x * PART + thread; point < end_of_part; point += THREADS) {
            let start = registers[address(Y0, species, point)];
            let last = registers[address(K + job.steps % 2u, species, point)];
            let change = job_number(3u) * (last - start);
            let curvature = job_number(0u) * registers[address(V, species, point)] + job_number(1u) * (last - start);
            let end = select(start + change, last, job_number(3u) == 1.0);
            registers[address(K, species, point)] = end;
            registers[address(V, species, point)] = curvature;
            sums += vec4<Real>(curvature * curvature, change * change, end - shift, (end - shift) * (end - shift));
        }
        for (var norm = 0u; norm < SUMS; norm++) {
            let sum = reduced(thread, sums[norm], false);
            if thread == 0u {
                norms[first + species * NORMS + norm] = sum;
                norms[first + species * NORMS + SUMS + 1u] = shift;
            }
        }
    }
    var fastest: array<Real, SPECIES>;
    for (point = group.x * PART + thread; point < end_of_part; point += THREADS) {
        var found = fastest_rates(first_profile_at(vec3i(place_of(point))));
        for (var species = 0u; species < SPECIES; species++) {
            fastest[species] = max(fastest[species], finite_or_zero(found[species]));
        }
    }
    for (var species = 0u; species < SPECIES; species++) {
        let rate = reduced(thread, fastest[species], true);
        if thread == 0u {
            norms[first + species * NORMS + SUMS] = rate;
        }
    }
}

// Writes the field at a fraction x of the last step into the texture. The job's numbers are x and
// -x (1 - x), and `job.steps` is 1 if x is 1.
@compute @workgroup_size(THREADS)
fn show(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    for (point = group.x * PART + thread; point < min((group.x + 1u) * PART, POINTS); point += THREADS) {
        for (texel_group = 0u; texel_group < TEXEL_GROUPS; texel_group++) {
            var shown = vec4<Real>();
            for (var species = 4u * texel_group; species < min(4u * texel_group + 4u, SPECIES); species++) {
                let start = registers[address(Y0, species, point)];
                let end = registers[address(K, species, point)];
                let offset = job_number(0u) * (end - start) + job_number(1u) * registers[address(V, species, point)];
                shown[species % 4u] = select(start + offset, end, job.steps == 1u);
            }
            store_point(place_of(point).xy, place_of(point).z, trimmed(shown));
        }
    }
}
