// Shared by every shader. The host puts these constants before it:
//   NX, NY      the mesh
//   NINE        whether the stencil is the 9-point one
//   NEUMANN     whether the boundary is a wall
// A texel holds (u, v), and each layer of the texture array holds one cell.

// One cell's part in a dispatch.
struct Job {
    layer: u32,
    steps: u32,
    sample: u32,
    // Echoed by a probe, to prove that the dispatch ran.
    token: u32,
    // The rows that one workgroup of the streaming kernel finishes.
    band: u32,
    // The first row of workgroups, when a large cell is stepped in several dispatches.
    first_group: u32,
    // 1, which the compiler cannot know.
    one: f32,
}

// The folded time step, explained in src/engine/coefficients.rs.
struct Coefficients {
    u_spread: f32,
    v_spread: f32,
    u_keep: f32,
    v_keep: f32,
    u_source: f32,
    v_source: f32,
    dt: f32,
    incremental: u32,
}

@group(0) @binding(0) var<storage, read> jobs: array<Job>;
@group(0) @binding(1) var<storage, read> cells: array<Coefficients>;
@group(0) @binding(2) var before: texture_2d_array<f32>;
@group(0) @binding(3) var after: texture_storage_2d_array<rg32float, write>;

var<private> job: Job;

// The point of 0..len that stands at `index`, which is above -4096.
fn fold(index: i32, len: u32) -> u32 {
    let period = select(len, 2u * len, NEUMANN);
    let folded = (u32(index) + (4096u / period + 1u) * period) % period;
    return select(folded, min(folded, period - 1u - folded), NEUMANN);
}

// What a point adds to the sums of its east and west neighbours.
fn side(above: vec2f, centre: vec2f, below: vec2f) -> vec2f {
    if NINE {
        return fma(vec2f(4.0), centre, above + below);
    }
    return centre;
}

// The stencil's weighted sum at a point, from its column and the sides of its two neighbours.
// It is symmetric, so that a mirrored point gets the bits of its original.
fn neighbourhood(above: vec2f, centre: vec2f, below: vec2f, west: vec2f, east: vec2f) -> vec2f {
    if NINE {
        return fma(vec2f(4.0), side(above, centre, below), west + east);
    }
    // Fast-math would regroup a plain sum of four terms, and differently from kernel to kernel.
    return fma(vec2f(job.one), west + east, above + below);
}

// The reaction terms, and the step itself. `incremental` is constant at every call.
fn react(cell: Coefficients, incremental: bool, point: vec2f, sum: vec2f) -> vec2f {
    let timed_v = select(point.y, point.y * cell.dt, incremental);
    let rate = vec2f(fma(-timed_v, point.y, cell.u_keep), fma(timed_v, point.x, cell.v_keep));
    let inflow = fma(sum, vec2f(cell.u_spread, cell.v_spread), vec2f(cell.u_source, cell.v_source));
    let result = fma(rate, point, inflow);
    return select(result, result + point, incremental);
}
