// Time statistics and the early-stop probe, reduced on the device. src/domain/tally.rs explains
// them, and implements the same for the CPU.
//
// Constants from the host: MEASURED (a species), THREADS, PART (the points that one workgroup takes),
// PARTS, TALLY_LEN, GAP (between the points of the lattice), SITES_X, SITES_Y, SITES_Z, and the plane
// numbers PROBED to SUM_TIMED and PLANES.

const MESH = vec3u(NX, NY, NZ);
const LATTICE = MESH / GAP;
const SITES = vec3u(SITES_X, SITES_Y, SITES_Z);
const POINTS = LATTICE.x * LATTICE.y * LATTICE.z;
const SITE_COUNT = SITES_X * SITES_Y * SITES_Z;

// What the probe finds in one part of a cell. It is 0 for a species that the model lacks.
struct PartProbe {
    low: array<vec4f, 2>,
    high: array<vec4f, 2>,
    change: f32,
    non_finite: u32,
    points: u32,
    token: u32,
}

@group(0) @binding(4) var<storage, read_write> tallies: array<f32>;
@group(0) @binding(5) var<storage, read_write> probes: array<PartProbe>;

var<workgroup> partial: array<PartProbe, THREADS>;

fn place_in(mesh: vec3u, point: u32) -> vec3u {
    return vec3u(point % mesh.x, point / mesh.x % mesh.y, point / mesh.x / mesh.y);
}

fn group_at(place: vec3u, group: u32) -> vec4f {
    if group >= TEXEL_GROUPS {
        return vec4f();
    }
    texel_group = group;
    return narrowed(load_point(place.xy, place.z));
}

fn measured_at(place: vec3u) -> f32 {
    return group_at(place, MEASURED / 4u)[MEASURED % 4u];
}

fn address(layer: u32, plane: u32, point: u32) -> u32 {
    return layer * TALLY_LEN + plane * POINTS + point;
}

@compute @workgroup_size(THREADS)
fn sample(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    let end = min((group.x + 1u) * PART, POINTS);
    for (var point = group.x * PART + thread; point < end; point += THREADS) {
        let u = measured_at(place_in(LATTICE, point) * GAP);
        if job.sample == 0u {
            tallies[address(job.layer, FIRST, point)] = u;
            for (var plane = PATH; plane <= SUM_TIMED; plane++) {
                tallies[address(job.layer, plane, point)] = 0.0;
            }
        } else {
            let offset = u - tallies[address(job.layer, FIRST, point)];
            let change = u - tallies[address(job.layer, LATEST, point)];
            tallies[address(job.layer, PATH, point)] += abs(change);
            tallies[address(job.layer, SUM, point)] += offset;
            tallies[address(job.layer, SUM_SQUARES, point)] += offset * offset;
            tallies[address(job.layer, SUM_TIMED, point)] += f32(job.sample) * offset;
        }
        tallies[address(job.layer, LATEST, point)] = u;
    }
    if group.x == 0u && thread < SITE_COUNT {
        let site = place_in(SITES, thread) * (LATTICE / SITES) * GAP;
        tallies[address(job.layer, PLANES, job.sample * SITE_COUNT + thread)] = measured_at(site);
    }
}

fn merge(a: PartProbe, b: PartProbe) -> PartProbe {
    return PartProbe(
        array(min(a.low[0], b.low[0]), min(a.low[1], b.low[1])),
        array(max(a.high[0], b.high[0]), max(a.high[1], b.high[1])),
        a.change + b.change,
        a.non_finite | b.non_finite,
        a.points + b.points,
        a.token,
    );
}

// Fast-math may assume that NaN never occurs, so this looks at the exponent's bits.
fn is_non_finite(value: vec4f) -> bool {
    return any((bitcast<vec4u>(value) & vec4u(0x7f800000u)) == vec4u(0x7f800000u));
}

@compute @workgroup_size(THREADS)
fn probe(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    job = jobs[group.z];
    var found = PartProbe(array(vec4f(3e38), vec4f(3e38)), array(vec4f(-3e38), vec4f(-3e38)), 0.0, 0u, 0u, job.token);
    let end = min((group.x + 1u) * PART, NX * NY * NZ);
    for (var point = group.x * PART + thread; point < end; point += THREADS) {
        let place = place_in(MESH, point);
        let value = array(group_at(place, 0u), group_at(place, 1u));
        var change = 0.0;
        if all(place % GAP == vec3u()) {
            let on = place / GAP;
            let probed = address(job.layer, PROBED, (on.z * LATTICE.y + on.y) * LATTICE.x + on.x);
            change = abs(value[MEASURED / 4u][MEASURED % 4u] - tallies[probed]);
            tallies[probed] = value[MEASURED / 4u][MEASURED % 4u];
        }
        found = merge(found, PartProbe(value, value, change, u32(is_non_finite(value[0]) || is_non_finite(value[1])), 1u, 0u));
    }
    partial[thread] = found;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            partial[thread] = merge(partial[thread], partial[thread + half]);
        }
    }
    if thread == 0u {
        probes[job.layer * PARTS + group.x] = partial[0];
    }
}
