// Shared by every shader. The host puts these constants before it:
//   NX, NY, NZ  the mesh
//   NINE        whether the stencil is the 9-point one
//   WALLS       whether the boundary is a wall of either kind
//   LAYERS      the layers of the texture array that one cell takes for each z
//   Real        f32 or f64
//   Point       one Real for each species, which `narrowed` turns into four float32
//   Channel     what a texture holds, with from_texel, to_texel and the written texture's type Texels
// float32.wgsl or float64.wgsl follows, with load_point and store_point. Then comes gray_scott.wgsl
// or equations.wgsl, with Coefficients, side and step_point.

const SOLID = NZ > 1u;

// One cell's part in a dispatch.
struct Job {
    layer: u32,
    steps: u32,
    sample: u32,
    // Echoed by a probe, to prove that the dispatch ran.
    token: u32,
    // The rows that one workgroup of the streaming kernel finishes, or the slices of the marching one.
    band: u32,
    // The first row of workgroups, when a large cell is stepped in several dispatches.
    first_group: u32,
    // 1, which the compiler cannot know.
    one: f32,
}

// A point, the two in its column, and the sides of the two in its row. Where those sides do not
// tell the neighbours' own values and the equations need them, CENTRES is set and they come too.
struct Around {
    above: Point,
    centre: Point,
    below: Point,
    west: Point,
    east: Point,
    west_centre: Point,
    east_centre: Point,
    // In a solid, the two along z.
    behind: Point,
    ahead: Point,
}

@group(0) @binding(0) var<storage, read> jobs: array<Job>;
@group(0) @binding(1) var<storage, read> cells: array<Coefficients>;
@group(0) @binding(2) var before: texture_2d_array<Channel>;
@group(0) @binding(3) var after: Texels;

var<private> job: Job;

// The point of 0..len that stands at `index`, which is above -4096.
fn fold(index: i32, len: u32) -> u32 {
    let period = select(len, 2u * len, WALLS);
    let folded = (u32(index) + (4096u / period + 1u) * period) % period;
    return select(folded, min(folded, period - 1u - folded), WALLS);
}

// The layer that holds one part of this job's cell at `z`.
fn layer_at(part: u32, z: u32) -> u32 {
    return (job.layer * LAYERS + part) * NZ + z;
}

// Where a thread finds the edges before and after its own points, along an axis on which it is at
// `place` of `count` threads that lie `stride` apart. Its last edge lies `last` places after its
// first. In a halo, any edge will do.
fn edges_beside(thread: u32, place: u32, count: u32, stride: u32, last: u32) -> vec2u {
    let span = (count - 1u) * stride;
    let before_first = select(last + thread + span, thread, WALLS);
    let after_last = select(thread - span, last + thread, WALLS);
    return vec2u(
        select(last + thread - stride, before_first, place == 0u),
        select(thread + stride, after_last, place == count - 1u),
    );
}
