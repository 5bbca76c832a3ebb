// Points in float64, which no texture format holds. A cell takes two layers of whole numbers, with
// the lower and the upper 32 bits of each value. The host declares `Bits`, a u64 for each species.
//
// GPUs have no elementary functions in float64, so those are series here.

const LN_2 = 0.6931471805599453lf;
const PI = 3.141592653589793lf;
// The differences between the exact constants and their float64 values.
const LN_2_REST = 2.3190468138462996e-17lf;
const PI_REST = 1.2246467991473532e-16lf;
const MANTISSA = 52u;
const BIAS = 1023;
const INFINITY_BITS = 0x7ff0000000000000lu;

fn load_point(texel: vec2u, z: u32) -> Point {
    let lower = from_texel(textureLoad(before, texel, layer_at(0u, z), 0));
    let upper = from_texel(textureLoad(before, texel, layer_at(1u, z), 0));
    return bitcast<Point>(lower | (upper << Words(32u)));
}

fn store_point(texel: vec2u, z: u32, point: Point) {
    let bits = bitcast<Bits>(point);
    textureStore(after, texel, layer_at(0u, z), to_texel(bits));
    textureStore(after, texel, layer_at(1u, z), to_texel(bits >> Words(32u)));
}

fn job_number(index: u32) -> f64 {
    return bitcast<f64>(u64(job.numbers[2u * index]) | (u64(job.numbers[2u * index + 1u]) << 32u));
}

// Fast-math may assume that NaN and infinity never occur, so these look at the bits.
fn magnitude_bits(x: f64) -> u64 { return bitcast<u64>(x) & 0x7ffffffffffffffflu; }
fn is_nan(x: f64) -> bool { return magnitude_bits(x) > INFINITY_BITS; }
fn is_finite(x: f64) -> bool { return magnitude_bits(x) < INFINITY_BITS; }
fn nan_like(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) | 0x7ff8000000000000lu); }

// 2^n, which is 0 at n = -1023 and infinite at n = 1024.
fn power_of_two(n: i32) -> f64 {
    return bitcast<f64>(u64(u32(n + BIAS)) << MANTISSA);
}

// exp(x) - 1 by Taylor's series, for |x| <= ln(2)/2.
fn small_expm1(x: f64) -> f64 {
    var sum = 1.0lf;
    for (var n = 13; n > 1; n--) {
        sum = fma(sum * x, 1.0lf / f64(n), 1.0lf);
    }
    return sum * x;
}

// exp(x) = 2^n exp(x - n ln 2), with the bounds at which the CPU's is 0 and infinite.
fn real_exp(x: f64) -> f64 {
    let bounded = select(select(x, 709.8lf, x > 709.8lf), -709.0lf, x < -709.0lf);
    let n = i32(round(f32(bounded / LN_2)));
    let rest = fma(f64(n), -LN_2_REST, fma(f64(n), -LN_2, bounded));
    return select((1.0lf + small_expm1(rest)) * power_of_two(n), x, is_nan(x));
}

// ln(2^n m) = n ln 2 + 2 atanh((m - 1)/(m + 1)), with m between 1/sqrt(2) and sqrt(2).
fn real_log(x: f64) -> f64 {
    const SQRT_HALF_BITS = 0x3fe6a09e667f3bcdlu;
    let shifted = magnitude_bits(x) + (0x3ff0000000000000lu - SQRT_HALF_BITS);
    let n = i32(u32(shifted >> MANTISSA)) - BIAS;
    let m = bitcast<f64>((shifted & 0xffffffffffffflu) + SQRT_HALF_BITS);
    let ratio = (m - 1.0lf) / (m + 1.0lf);
    var sum = 0.0lf;
    for (var odd = 21; odd > 0; odd -= 2) {
        sum = fma(sum, ratio * ratio, 2.0lf / f64(odd));
    }
    let minus_infinity = bitcast<f64>((bitcast<u64>(x) & 0x8000000000000000lu) | 0xfff0000000000000lu);
    let logarithm = select(fma(f64(n), LN_2, sum * ratio), minus_infinity, magnitude_bits(x) >> MANTISSA == 0lu);
    return select(select(x, logarithm, is_finite(x)), nan_like(x), x < 0.0lf);
}

fn real_cosh(x: f64) -> f64 {
    let rising = real_exp(abs(x));
    return 0.5lf * (rising + 1.0lf / rising);
}

// tanh(x) = expm1(2 x)/(expm1(2 x) + 2), which is 1 to the last bit from x = 20 on.
fn real_tanh(x: f64) -> f64 {
    let twice = select(2.0lf * x, 40.0lf, x > 20.0lf);
    let expm1 = select(real_exp(twice) - 1.0lf, small_expm1(twice), abs(twice) < LN_2 / 2.0lf);
    return expm1 / (expm1 + 2.0lf);
}

// sin(x + pi shift), by Taylor's series about the nearest multiple of pi.
fn sine(x: f64, shift: f64) -> f64 {
    let half_turns = floor(x / PI + shift + 0.5lf);
    let rest = fma(half_turns - shift, -PI_REST, fma(half_turns - shift, -PI, x));
    var sum = 1.0lf;
    for (var n = 21; n > 1; n -= 2) {
        sum = fma(sum * rest * rest, -1.0lf / f64(n * (n - 1)), 1.0lf);
    }
    let is_odd = 2.0lf * floor(0.5lf * half_turns) != half_turns;
    return select(nan_like(x), select(sum * rest, -sum * rest, is_odd), is_finite(x));
}

fn real_sin(x: f64) -> f64 { return sine(x, 0.0lf); }
fn real_cos(x: f64) -> f64 { return sine(x, 0.5lf); }

// |base|^exponent, times `sign` where the base is negative. The logarithms of 0 and of infinity are
// made finite, so that both give 1 to the power of 0.
fn power(base: f64, exponent: f64, sign: f64) -> f64 {
    let logarithm = select(1e30lf, select(real_log(abs(base)), -1e30lf, base == 0.0lf), is_finite(base));
    let size = real_exp(exponent * logarithm);
    return select(select(size, size * sign, base < 0.0lf), base, is_nan(base));
}
