// The hand-written forward Euler step for the Gray-Scott model. Constant from the host:
// INCREMENTAL.

// The parameters and the time step, combined as src/engine/coefficients.rs explains.
struct Coefficients {
    u_spread: f32,
    v_spread: f32,
    u_keep: f32,
    v_keep: f32,
    u_source: f32,
    v_source: f32,
    dt: f32,
    padding: f32,
}

// What a point adds to the sums of its east and west neighbours.
fn side(cell: Coefficients, above: Point, centre: Point, below: Point, y: i32) -> Point {
    if NINE {
        return fma(Point(4.0), centre, above + below);
    }
    return centre;
}

// The stencil's weighted sum at a point. The order of operations is symmetric, so a point and its
// mirror image get bitwise identical results.
fn neighbourhood(cell: Coefficients, it: Around) -> Point {
    if NINE {
        return fma(Point(4.0), side(cell, it.above, it.centre, it.below, 0), it.west + it.east);
    }
    // Fast-math would regroup a plain sum of four terms, and differently from kernel to kernel.
    let in_slice = fma(Point(job.one), it.west + it.east, it.above + it.below);
    return select(in_slice, fma(Point(job.one), it.behind + it.ahead, in_slice), SOLID);
}

fn step_point(cell: Coefficients, around: Around, at: vec3i) -> Point {
    let point = around.centre;
    let sum = neighbourhood(cell, around);
    let timed_v = select(point.y, point.y * cell.dt, INCREMENTAL);
    let rate = Point(fma(-timed_v, point.y, cell.u_keep), fma(timed_v, point.x, cell.v_keep));
    let inflow = fma(sum, Point(cell.u_spread, cell.v_spread), Point(cell.u_source, cell.v_source));
    let result = fma(rate, point, inflow);
    return select(result, result + point, INCREMENTAL);
}
