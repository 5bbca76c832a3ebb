// Points in float32. Each layer of the texture array holds one cell, or one slice of it.
//
// WGSL leaves a function's value undefined outside its domain and at infinity. The versions here
// give IEEE 754's values there, as the CPU does.

fn load_point(texel: vec2u, z: u32) -> Point {
    return from_texel(textureLoad(before, texel, layer_at(0u, z), 0));
}

fn store_point(texel: vec2u, z: u32, point: Point) {
    textureStore(after, texel, layer_at(0u, z), to_texel(point));
}

// Fast-math may assume that NaN and infinity never occur, so these look at the bits.
fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn is_nan(x: f32) -> bool { return magnitude_bits(x) > 0x7f800000u; }
fn is_finite(x: f32) -> bool { return magnitude_bits(x) < 0x7f800000u; }
fn nan_like(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | 0x7fc00000u); }

fn real_exp(x: f32) -> f32 { return exp(x); }
fn real_cosh(x: f32) -> f32 { return cosh(x); }
fn real_sin(x: f32) -> f32 { return select(nan_like(x), sin(x), is_finite(x)); }
fn real_cos(x: f32) -> f32 { return select(nan_like(x), cos(x), is_finite(x)); }

fn real_log(x: f32) -> f32 {
    return select(select(x, log(x), is_finite(x)), nan_like(x), x < 0.0);
}

// Some drivers compute it from exponentials, which overflow.
fn real_tanh(x: f32) -> f32 {
    return select(tanh(clamp(x, -15.0, 15.0)), x, is_nan(x));
}

// |base|^exponent, times `sign` where the base is negative. The logarithms of 0 and of infinity are
// made finite, so that both give 1 to the power of 0.
fn power(base: f32, exponent: f32, sign: f32) -> f32 {
    let logarithm = select(1e30, select(log2(abs(base)), -1e30, base == 0.0), is_finite(base));
    let size = exp2(exponent * logarithm);
    return select(select(size, size * sign, base < 0.0), base, is_nan(base));
}
