// The kernel for three dimensions (2.5D blocking with temporal blocking). A workgroup holds a tile
// of one slice, with one point per thread, and marches along z through a band of slices. Each stage
// takes one time step, one slice behind the previous stage, so a point is read and written only
// once for all the stages.
//
// Along x and y the tile has halos as in tile.wgsl. Along z it starts STAGES slices early.
//
// Constants from the host: THREADS_X, THREADS_Y, HALO_X, HALO_Y, STAGES.

const THREADS = THREADS_X * THREADS_Y;
const HALO = vec2u(HALO_X, HALO_Y);
const INNER = vec2u(THREADS_X, THREADS_Y) - 2u * HALO;
const TILES_X = (NX + INNER.x - 1u) / INNER.x;

// The slice that each stage is about to step.
var<workgroup> slices: array<array<Point, THREADS>, STAGES>;

@compute @workgroup_size(THREADS_X, THREADS_Y)
fn advance(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) place: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    job = jobs[group.z];
    let cell = cells[job.layer];
    let origin = vec2u(group.x % TILES_X, group.x / TILES_X) * INNER;
    let at = vec2i(origin + place.xy) - vec2i(HALO);
    let texel = vec2u(fold(at.x, NX), fold(at.y, NY));
    // Points of the leading halo wrap round to huge values and fail the test.
    let is_kept = all(place.xy - HALO < INNER) && all(vec2u(at) < vec2u(NX, NY));
    let beside = edges_beside(thread, place.x, THREADS_X, 1u, 0u);
    let over = edges_beside(thread, place.y, THREADS_Y, THREADS_X, 0u);

    let first = (group.y + jobs[group.z].first_group) * jobs[group.z].band;
    let turns = min(jobs[group.z].band, NZ - first) + 2u * STAGES;
    var behind: array<Point, STAGES>;
    var centre: array<Point, STAGES>;
    var loaded = load_point(texel, fold(i32(first) - i32(STAGES), NZ));
    for (var turn = 0u; turn < turns; turn++) {
        let z = i32(first + turn) - i32(STAGES);
        var ahead = loaded;
        // Start loading the next slice now, to hide the latency while this one is stepped.
        loaded = load_point(texel, fold(z + 1, NZ));
        for (var stage = 0u; stage < STAGES; stage++) {
            slices[stage][thread] = centre[stage];
        }
        workgroupBarrier();
        for (var stage = 0u; stage < STAGES; stage++) {
            let west = slices[stage][beside[0]];
            let east = slices[stage][beside[1]];
            let around = Around(slices[stage][over[0]], centre[stage], slices[stage][over[1]], west, east, west, east, behind[stage], ahead);
            let stepped = step_point(cell, around, vec3i(at, z - 1 - i32(stage)));
            behind[stage] = centre[stage];
            centre[stage] = ahead;
            ahead = select(behind[stage], stepped, stage < job.steps);
        }
        if is_kept && turn >= 2u * STAGES {
            store_point(texel, u32(z) - STAGES, ahead);
        }
        workgroupBarrier();
    }
}
