// What the functions that are generated from any equations need, in euler.wgsl and in stages.wgsl.
//
// Constants from the host: CONSTANTS, PROFILES, PROFILE_NX, PROFILE_NY and PROFILE_NZ.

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
