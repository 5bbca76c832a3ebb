// Points in float64, which no texture holds. A cell takes three layers whose sum is its field: the
// nearest float32, and twice what is left over. That is exact from 1e-22 to float32's limit.
//
// GPUs have no elementary functions in float64, so those are series here.

const LN_2 = 0.6931471805599453lf;
const PI = 3.141592653589793lf;

fn load_point(texel: vec2u, z: u32) -> Point {
    var point = Point();
    for (var part = 0u; part < LAYERS; part++) {
        point += from_texel(textureLoad(before, texel, layer_at(part, z), 0));
    }
    return point;
}

fn store_point(texel: vec2u, z: u32, point: Point) {
    var rest = point;
    for (var part = 0u; part < LAYERS; part++) {
        // Without the unknown 1, fast-math may take the rounding there and back for nothing.
        let rounded = to_texel(rest) * job.one;
        textureStore(after, texel, layer_at(part, z), rounded);
        rest -= from_texel(rounded);
    }
}

// exp(x) - 1, for x within ln(2)/2 of zero.
fn small_rise(x: f64) -> f64 {
    var sum = 1.0lf;
    for (var n = 13; n > 1; n--) {
        sum = fma(sum * x, 1.0lf / f64(n), 1.0lf);
    }
    return sum * x;
}

fn real_exp(x: f64) -> f64 {
    let bounded = select(select(x, 170.0lf, x > 170.0lf), -170.0lf, x < -170.0lf);
    let doublings = i32(round(f32(bounded / LN_2)));
    let scale = f64(ldexp(1.0f, doublings / 2)) * f64(ldexp(1.0f, doublings - doublings / 2));
    return (1.0lf + small_rise(fma(f64(doublings), -LN_2, bounded))) * scale;
}

// Corrects float32's, which also gives the infinity at zero and the NaN below it.
fn real_log(x: f64) -> f64 {
    let rough = f64(log(f32(x)));
    let gap = fma(x, real_exp(-rough), -1.0lf);
    return select(rough, rough + gap * (1.0lf - gap * (0.5lf - gap / 3.0lf)), abs(gap) < 0.5lf);
}

fn real_cosh(x: f64) -> f64 {
    let rising = real_exp(abs(x));
    return 0.5lf * (rising + 1.0lf / rising);
}

fn real_tanh(x: f64) -> f64 {
    let rise = select(real_exp(2.0lf * x) - 1.0lf, small_rise(2.0lf * x), abs(x) < LN_2 / 4.0lf);
    return rise / (rise + 2.0lf);
}

// sin(x + pi shift)
fn sine(x: f64, shift: f64) -> f64 {
    let half_turns = i32(round(f32(x / PI + shift)));
    let rest = fma(f64(half_turns) - shift, -PI, x);
    var sum = 1.0lf;
    for (var n = 21; n > 1; n -= 2) {
        sum = fma(sum * rest * rest, -1.0lf / f64(n * (n - 1)), 1.0lf);
    }
    return select(sum * rest, -sum * rest, (half_turns & 1) == 1);
}

fn real_sin(x: f64) -> f64 { return sine(x, 0.0lf); }
fn real_cos(x: f64) -> f64 { return sine(x, 0.5lf); }

fn power(base: f64, exponent: f64, sign: f64) -> f64 {
    let size = real_exp(exponent * select(real_log(abs(base)), -1e30lf, f32(base) == 0.0f));
    return select(size, size * sign, base < 0.0lf);
}
