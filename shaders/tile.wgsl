// The portable kernel, for any adapter and mesh. A workgroup holds a tile with a halo, and takes
// up to HALO steps on it; the halo is spoilt from outside by one point a step. Each thread keeps a
// 4 x 4 patch in registers and trades only its edges through workgroup memory.
//
// Constants from the host: THREADS_X, THREADS_Y, HALO, INCREMENTAL.

const PATCH = 4u;
const THREADS = THREADS_X * THREADS_Y;
const INNER = vec2u(THREADS_X, THREADS_Y) * PATCH - 2u * HALO;

alias Edges = array<array<vec2f, THREADS>, PATCH>;
var<workgroup> tops: Edges;
var<workgroup> bottoms: Edges;
var<workgroup> lefts: Edges;
var<workgroup> rights: Edges;

@compute @workgroup_size(THREADS_X, THREADS_Y)
fn advance(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) place: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let job = jobs[group.z];
    let cell = cells[job.layer];
    let corner = vec2i(group.xy * INNER + place.xy * PATCH) - i32(HALO);

    // The patch, between the row above it and the row below.
    var points: array<array<vec2f, PATCH>, PATCH + 2u>;
    for (var y = 0u; y < PATCH; y++) {
        for (var x = 0u; x < PATCH; x++) {
            let texel = vec2u(fold(corner.x + i32(x), NX), fold(corner.y + i32(y), NY));
            points[y + 1u][x] = textureLoad(before, texel, job.layer, 0).xy;
        }
    }

    // Threads at the rim wrap to any neighbour: what they compute is spoilt in any case.
    let up = (thread + THREADS - THREADS_X) % THREADS;
    let down = (thread + THREADS_X) % THREADS;
    let left = (thread + THREADS - 1u) % THREADS;
    let right = (thread + 1u) % THREADS;

    for (var step = 0u; step < job.steps; step++) {
        for (var x = 0u; x < PATCH; x++) {
            tops[x][thread] = points[1][x];
            bottoms[x][thread] = points[PATCH][x];
        }
        workgroupBarrier();
        for (var x = 0u; x < PATCH; x++) {
            points[0][x] = bottoms[x][up];
            points[PATCH + 1u][x] = tops[x][down];
        }

        // A side holds its column's three rows, so trading sides also delivers the corners.
        var sides: array<array<vec2f, PATCH + 2u>, PATCH>;
        for (var y = 0u; y < PATCH; y++) {
            for (var x = 0u; x < PATCH; x++) {
                sides[y][x + 1u] = side(points[y][x], points[y + 1u][x], points[y + 2u][x]);
            }
            lefts[y][thread] = sides[y][1];
            rights[y][thread] = sides[y][PATCH];
        }
        workgroupBarrier();

        var above = points[0];
        for (var y = 0u; y < PATCH; y++) {
            sides[y][0] = rights[y][left];
            sides[y][PATCH + 1u] = lefts[y][right];
            for (var x = 0u; x < PATCH; x++) {
                let centre = points[y + 1u][x];
                let sum = neighbourhood(above[x], centre, points[y + 2u][x], sides[y][x], sides[y][x + 2u]);
                points[y + 1u][x] = react(cell, INCREMENTAL, centre, sum);
                above[x] = centre;
            }
        }
    }

    for (var y = 0u; y < PATCH; y++) {
        for (var x = 0u; x < PATCH; x++) {
            // Points of the leading halo wrap round to huge values and fail the test.
            let inner = place.xy * PATCH + vec2u(x, y) - HALO;
            let texel = group.xy * INNER + inner;
            if all(inner < INNER) && all(texel < vec2u(NX, NY)) {
                textureStore(after, texel, job.layer, vec4f(points[y + 1u][x], 0.0, 0.0));
            }
        }
    }
}
