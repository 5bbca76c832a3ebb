// Shared by every shader. The host puts these constants before it:
//   NX, NY, NZ  the mesh
//   NINE        whether the stencil is the 9-point one
//   WALLS       whether the boundary is a wall of either kind. Only stages allow the axes to differ, and
//               read WALLS_X, WALLS_Y and WALLS_Z
//   LAYERS      the layers of the texture array that one cell takes for each z and texel group
//   TEXEL_GROUPS  the groups of up to four species, each of which has texels of its own
//   Real        f32 or f64
//   Point       one Real for each species of a group, which `narrowed` turns into four float32
//   Channel     what a texture holds, with from_texel, to_texel and the written texture's type Texels
// float32.wgsl or float64.wgsl follows, with load_point and store_point. Then comes gray_scott.wgsl
// or equations.wgsl, with Coefficients.

const SOLID = NZ > 1u;

// The work that one dispatch does for one cell.
struct Job {
    layer: u32,
    steps: u32,
    sample: u32,
    // A probe writes this back, to show that the dispatch ran.
    token: u32,
    // The number of rows that one workgroup of the streaming kernel outputs, or of slices in the
    // marching kernel.
    band: u32,
    // The first row of workgroups, when a large cell is stepped in several dispatches.
    first_group: u32,
    // This is always 1. Multiplying by it in an fma stops fast-math from reordering a sum, since
    // the compiler cannot know the value.
    one: f32,
    // The bits of four coefficients of a Runge-Kutta step, which `job_number` reads.
    numbers: array<u32, 8>,
}

// The stencil of one point. `west` and `east` hold the neighbours' *sides*, which are their values
// in the 5-point stencil, and weighted sums over their columns in the 9-point one. If the equations
// also need those neighbours' own values, CENTRES is set and `west_centre` and `east_centre` hold
// them.
struct Around {
    above: Point,
    centre: Point,
    below: Point,
    west: Point,
    east: Point,
    west_centre: Point,
    east_centre: Point,
    // In three dimensions, the two neighbours along z.
    behind: Point,
    ahead: Point,
}

@group(0) @binding(0) var<storage, read> jobs: array<Job>;
@group(0) @binding(1) var<storage, read> cells: array<Coefficients>;
@group(0) @binding(2) var before: texture_2d_array<Channel>;
@group(0) @binding(3) var after: Texels;

var<private> job: Job;
// The group of species that load_point and store_point work on.
var<private> texel_group: u32;

// Maps an index above -4096 into 0..len, by periodic wrapping or by reflection at the walls.
fn fold(index: i32, len: u32) -> u32 {
    let period = select(len, 2u * len, WALLS);
    let folded = (u32(index) + (4096u / period + 1u) * period) % period;
    return select(folded, min(folded, period - 1u - folded), WALLS);
}

// The layer that holds one part of this job's cell at `z`.
fn layer_at(part: u32, z: u32) -> u32 {
    return ((job.layer * TEXEL_GROUPS + select(0u, texel_group, TEXEL_GROUPS > 1u)) * LAYERS + part) * NZ + z;
}

// Returns the indices in workgroup memory of the edges just before and just after this thread's
// points along one axis. The thread is number `place` of `count` along that axis, and neighbouring
// threads' indices differ by `stride`. A thread's last edge is stored `last` entries after its
// first. At the outside of a halo the result is arbitrary, since those points are discarded.
fn edges_beside(thread: u32, place: u32, count: u32, stride: u32, last: u32) -> vec2u {
    let span = (count - 1u) * stride;
    let before_first = select(last + thread + span, thread, WALLS);
    let after_last = select(thread - span, last + thread, WALLS);
    return vec2u(
        select(last + thread - stride, before_first, place == 0u),
        select(thread + stride, after_last, place == count - 1u),
    );
}
