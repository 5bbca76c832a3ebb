// The forward Euler step for any equations. The host generates `rates` and `walls`, which are all
// that differs between models. src/engine/cpu/equations/segment.rs explains the stencils.
//
// Beyond a wall, a kernel steps the field's mirror image, in which first derivatives change sign.
// At a Dirichlet wall, the neighbour across the wall is replaced by a ghost value.
//
// Constants from the host: CONSTANTS, PROFILES, PROFILE_NX, PROFILE_NY and PROFILE_NZ, and FIXED_X,
// FIXED_Y and FIXED_Z for Dirichlet walls.

// The last two are dt and dx.
struct Coefficients {
    constants: array<Real, CONSTANTS>,
}

// The terms that depend only on position, which the host has computed in float64. There are
// PROFILES of them at each point. They are stored only along the axes on which some term depends.
@group(0) @binding(7) var<storage, read> profiles: array<Real>;

fn first_profile_at(at: vec3i) -> u32 {
    let sides = vec3u(PROFILE_NX, PROFILE_NY, PROFILE_NZ);
    let place = vec3u(fold(at.x, NX), fold(at.y, NY), fold(at.z, NZ)) % sides;
    return (((job.layer * sides.z + place.z) * sides.y + place.y) * sides.x + place.x) * PROFILES;
}

// WGSL's own min and max may drop a NaN, and so hide that a cell has diverged.
fn real_min(a: Real, b: Real) -> Real { return select(min(a, b), nan_like(a), is_nan(a) || is_nan(b)); }
fn real_max(a: Real, b: Real) -> Real { return select(max(a, b), nan_like(a), is_nan(a) || is_nan(b)); }

fn finite_or_zero(x: Real) -> Real { return select(Real(0.0), x, is_finite(x)); }

// Returns -1 if `index` lies in a mirror image of the domain, and 1 otherwise.
fn mirror_sign(index: i32, len: u32) -> Real {
    let period = 2u * len;
    return select(Real(1.0), Real(-1.0), WALLS && (u32(index) + (4096u / period + 1u) * period) % period >= len);
}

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
