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

fn job_number(index: u32) -> f32 { return bitcast<f32>(job.numbers[index]); }

// Fast-math may assume that NaN and infinity never occur, so these look at the bits.
fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn is_nan(x: f32) -> bool { return magnitude_bits(x) > 0x7f800000u; }
fn is_finite(x: f32) -> bool { return magnitude_bits(x) < 0x7f800000u; }
fn nan_like(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | 0x7fc00000u); }

fn real_exp(x: f32) -> f32 { return exp(x); }
fn real_cosh(x: f32) -> f32 { return cosh(x); }

// A driver's sine, logarithm and tanh have a bounded absolute error, and so no correct digit near
// their zeros. These use the CPU's series there.

// sin(x + pi shift), by Taylor's series about the nearest multiple of pi. That is subtracted in three
// parts, as Cody and Waite do.
fn sine(x: f32, shift: f32) -> f32 {
    let half_turns = round(fma(x, 0.31830988, shift));
    let turned = shift - half_turns;
    let rest = fma(turned, 1.509958e-7, fma(turned, 9.675026e-4, fma(turned, 3.140625, x)));
    var sum = 1.0;
    for (var n = 11; n > 1; n -= 2) {
        sum = fma(sum * rest * rest, -1.0 / f32(n * (n - 1)), 1.0);
    }
    let is_odd = 2.0 * floor(0.5 * half_turns) != half_turns;
    return select(nan_like(x), select(sum * rest, -sum * rest, is_odd), is_finite(x));
}

fn real_sin(x: f32) -> f32 { return sine(x, 0.0); }
fn real_cos(x: f32) -> f32 { return sine(x, 0.5); }

// Near 1, ln(x) = 2 atanh((x - 1)/(x + 1)). A denormal number counts as 0, as it does on the CPU.
fn real_log(x: f32) -> f32 {
    let ratio = (x - 1.0) / (x + 1.0);
    var sum = 0.0;
    for (var odd = 9; odd > 0; odd -= 2) {
        sum = fma(sum, ratio * ratio, 2.0 / f32(odd));
    }
    let ordinary = select(log(x), sum * ratio, x > 0.7 && x < 1.4);
    let outside = select(select(x, ordinary, is_finite(x)), nan_like(x), x < 0.0);
    let minus_infinity = bitcast<f32>((bitcast<u32>(x) & 0x80000000u) | 0xff800000u);
    return select(outside, minus_infinity, magnitude_bits(x) < 0x00800000u);
}

// Near 0, tanh(x) = x/(1 + x^2/(3 + x^2/(5 + ...))). Far from it, a driver's may overflow.
fn real_tanh(x: f32) -> f32 {
    var fraction = 9.0;
    for (var odd = 7; odd > 0; odd -= 2) {
        fraction = f32(odd) + x * x / fraction;
    }
    return select(select(tanh(clamp(x, -15.0, 15.0)), x / fraction, abs(x) < 0.6), x, is_nan(x));
}

// |base|^exponent, times `sign` where the base is negative. The logarithms of 0 and of infinity are
// made finite, so that both give 1 to the power of 0.
fn power(base: f32, exponent: f32, sign: f32) -> f32 {
    let logarithm = select(1e30, select(log2(abs(base)), -1e30, base == 0.0), is_finite(base));
    let size = exp2(exponent * logarithm);
    return select(select(size, size * sign, base < 0.0), base, is_nan(base));
}
