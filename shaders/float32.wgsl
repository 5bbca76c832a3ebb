// Points in float32. Each layer of the texture array holds one cell, or one slice of it.

fn load_point(texel: vec2u, z: u32) -> Point {
    return from_texel(textureLoad(before, texel, layer_at(0u, z), 0));
}

fn store_point(texel: vec2u, z: u32, point: Point) {
    textureStore(after, texel, layer_at(0u, z), to_texel(point));
}

fn real_exp(x: f32) -> f32 { return exp(x); }
fn real_log(x: f32) -> f32 { return log(x); }
fn real_cosh(x: f32) -> f32 { return cosh(x); }
fn real_sin(x: f32) -> f32 { return sin(x); }
fn real_cos(x: f32) -> f32 { return cos(x); }

// Some drivers compute it from exponentials, which overflow.
fn real_tanh(x: f32) -> f32 {
    return tanh(clamp(x, -15.0, 15.0));
}

fn power(base: f32, exponent: f32, sign: f32) -> f32 {
    let size = exp2(exponent * select(log2(abs(base)), -1e30, base == 0.0));
    return select(size, size * sign, base < 0.0);
}
