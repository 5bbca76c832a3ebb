// The portable kernel, for any adapter in one or two dimensions. A workgroup holds a tile. Each of
// its threads keeps a patch in registers, and exchanges only the patch's edges through workgroup
// memory.
//
// Along an axis that one tile spans entirely, there is no halo and the tile applies the boundary
// condition itself. Otherwise each step invalidates one more layer of the halo, so a dispatch takes
// at most as many steps as the halo is deep.
//
// Constants from the host: THREADS_X, THREADS_Y, PATCH_X, PATCH_Y, HALO_X, HALO_Y, CENTRES.

const THREADS = THREADS_X * THREADS_Y;
const PATCH = vec2u(PATCH_X, PATCH_Y);
const HALO = vec2u(HALO_X, HALO_Y);
const INNER = vec2u(THREADS_X, THREADS_Y) * PATCH - 2u * HALO;

// Every patch's first edge along an axis, and then every patch's last edge.
var<workgroup> rows: array<array<Point, 2u * THREADS>, PATCH_X>;
var<workgroup> columns: array<array<Point, 2u * THREADS>, select(PATCH_Y, 2u * PATCH_Y, CENTRES)>;
// Where the rows of the centres begin in `columns`, after those of the sides.
const CENTRES_AT = select(0u, PATCH_Y, CENTRES);

@compute @workgroup_size(THREADS_X, THREADS_Y)
fn advance(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) place: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    job = jobs[group.z];
    let cell = cells[job.layer];
    let origin = (group.xy + vec2u(0u, job.first_group)) * INNER;
    let corner = vec2i(origin + place.xy * PATCH) - vec2i(HALO);

    // The patch, between the row above it and the row below.
    var points: array<array<Point, PATCH_X>, PATCH_Y + 2u>;
    for (var y = 0u; y < PATCH_Y; y++) {
        for (var x = 0u; x < PATCH_X; x++) {
            let texel = vec2u(fold(corner.x + i32(x), NX), fold(corner.y + i32(y), NY));
            points[y + 1u][x] = load_point(texel, 0u);
        }
    }

    let beside = edges_beside(thread, place.x, THREADS_X, 1u, THREADS);
    let over = edges_beside(thread, place.y, THREADS_Y, THREADS_X, THREADS);

    for (var step = 0u; step < job.steps; step++) {
        if THREADS_Y > 1u {
            for (var x = 0u; x < PATCH_X; x++) {
                rows[x][thread] = points[1][x];
                rows[x][THREADS + thread] = points[PATCH_Y][x];
            }
        }
        workgroupBarrier();
        if THREADS_Y > 1u {
            for (var x = 0u; x < PATCH_X; x++) {
                points[0][x] = rows[x][over[0]];
                points[PATCH_Y + 1u][x] = rows[x][over[1]];
            }
        } else {
            points[0] = points[select(PATCH_Y, 1u, WALLS)];
            points[PATCH_Y + 1u] = points[select(1u, PATCH_Y, WALLS)];
        }

        // A side combines three rows of its column, so exchanging sides also supplies the diagonal
        // neighbours.
        var sides: array<array<Point, PATCH_X + 2u>, PATCH_Y>;
        for (var y = 0u; y < PATCH_Y; y++) {
            for (var x = 0u; x < PATCH_X; x++) {
                sides[y][x + 1u] = side(cell, points[y][x], points[y + 1u][x], points[y + 2u][x], corner.y + i32(y));
            }
            columns[y][thread] = sides[y][1];
            columns[y][THREADS + thread] = sides[y][PATCH_X];
            if CENTRES {
                columns[CENTRES_AT + y][thread] = points[y + 1u][0];
                columns[CENTRES_AT + y][THREADS + thread] = points[y + 1u][PATCH_X - 1u];
            }
        }
        workgroupBarrier();

        var above = points[0];
        for (var y = 0u; y < PATCH_Y; y++) {
            sides[y][0] = columns[y][beside[0]];
            sides[y][PATCH_X + 1u] = columns[y][beside[1]];
            var centres = sides[y];
            if CENTRES {
                for (var x = 0u; x < PATCH_X; x++) {
                    centres[x + 1u] = points[y + 1u][x];
                }
                centres[0] = columns[CENTRES_AT + y][beside[0]];
                centres[PATCH_X + 1u] = columns[CENTRES_AT + y][beside[1]];
            }
            for (var x = 0u; x < PATCH_X; x++) {
                let centre = points[y + 1u][x];
                let around = Around(above[x], centre, points[y + 2u][x], sides[y][x], sides[y][x + 2u], centres[x], centres[x + 2u], centre, centre);
                points[y + 1u][x] = step_point(cell, around, vec3i(corner + vec2i(vec2u(x, y)), 0));
                above[x] = centre;
            }
        }
    }

    for (var y = 0u; y < PATCH_Y; y++) {
        for (var x = 0u; x < PATCH_X; x++) {
            // Points of the leading halo wrap round to huge values and fail the test.
            let inner = place.xy * PATCH + vec2u(x, y) - HALO;
            if all(inner < INNER) && all(origin + inner < vec2u(NX, NY)) {
                store_point(origin + inner, 0u, points[y + 1u][x]);
            }
        }
    }
}
