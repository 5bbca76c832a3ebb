// The forward Euler step for reaction-diffusion equations. The host generates `rates` and `walls`,
// which are all that differs between models. src/engine/cpu/equations/segment.rs explains the stencils.
//
// Beyond a wall, a kernel steps the field's mirror image, in which first derivatives change sign.
// At a Dirichlet wall, the neighbour across the wall is replaced by a ghost value.
//
// Constants from the host: FIXED_X, FIXED_Y and FIXED_Z for Dirichlet walls.

// Returns the two neighbours of the point at `index`. One that lies across a Dirichlet wall is
// replaced by the ghost value `walls(cell) - own`, where `walls` gives twice the boundary value.
fn with_dirichlet_ghosts(cell: Coefficients, neighbours: array<Point, 2>, own: Point, index: i32, len: u32, fixed: bool) -> array<Point, 2> {
    if !fixed {
        return neighbours;
    }
    let image = walls(cell) - own;
    let within = (u32(index) + (4096u / len + 1u) * len) % len;
    return array(select(neighbours[0], image, within == 0u), select(neighbours[1], image, within == len - 1u));
}

fn side(cell: Coefficients, above: Point, centre: Point, below: Point, y: i32) -> Point {
    if NINE {
        let column = with_dirichlet_ghosts(cell, array(above, below), centre, y, NY, FIXED_Y);
        return fma(fma(Point(-2.0), centre, column[0] + column[1]), Point(1.0 / 6.0), centre);
    }
    return centre;
}

fn step_point(cell: Coefficients, it: Around, at: vec3i) -> Point {
    let own_side = side(cell, it.above, it.centre, it.below, at.y);
    let column = with_dirichlet_ghosts(cell, array(it.above, it.below), it.centre, at.y, NY, FIXED_Y);
    let sides = with_dirichlet_ghosts(cell, array(it.west, it.east), own_side, at.x, NX, FIXED_X);
    let row = with_dirichlet_ghosts(cell, array(it.west_centre, it.east_centre), it.centre, at.x, NX, FIXED_X);
    let along_z = with_dirichlet_ghosts(cell, array(it.behind, it.ahead), it.centre, at.z, NZ, FIXED_Z);

    // Fast-math would regroup plain sums, and differently from kernel to kernel.
    let one = Point(Real(job.one));
    let in_slice = fma(one, sides[0] + sides[1], column[0] + column[1]);
    var curvature = fma(Point(-4.0), it.centre, in_slice);
    if SOLID {
        curvature = fma(Point(-6.0), it.centre, fma(one, along_z[0] + along_z[1], in_slice));
    }
    if NINE {
        let along_y = fma(Point(-2.0), it.centre, column[0] + column[1]);
        curvature = fma(one, fma(Point(-2.0), own_side, sides[0] + sides[1]), along_y);
    }
    let rise_x = (row[1] - row[0]) * mirror_sign(at.x, NX);
    let rise_y = (column[1] - column[0]) * mirror_sign(at.y, NY);
    let rise_z = (along_z[1] - along_z[0]) * mirror_sign(at.z, NZ);
    let dt = Point(cell.constants[CONSTANTS - 2u]);
    return fma(dt, rates(cell, it.centre, curvature, rise_x, rise_y, rise_z, first_profile_at(at)), it.centre);
}
