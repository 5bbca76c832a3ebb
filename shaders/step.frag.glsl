#version 300 es
// One forward Euler step of up to four species. The texture's wrap mode is the boundary condition:
// repeating is periodic, and repeating the edge is a wall half a spacing out.

precision highp float;

uniform highp sampler2D field;
// The stencil's weights for an edge neighbour and a corner neighbour.
uniform vec2 weights;
uniform float dx;
uniform float dt;
uniform vec4 sides;
// 1 along each axis that has fixed values at its ends, and those values.
uniform vec2 fixed_ends;
uniform vec4 walls;
// 1 if the texture's x is the domain's y, as for a line along y.
uniform float turned;
// As in the other engines, this keeps Gray-Scott's dying v out of the denormal numbers.
uniform float trace;

in vec2 place;
out vec4 next;

// The model's own, which the program appends.
vec4 rates(vec4 here, vec4 laplacian, mat3x4 slopes, vec3 position);

#define real_exp exp
#define real_abs abs
#define real_cosh cosh
#define real_sin sin
#define real_cos cos

#define NAN intBitsToFloat(-1)

// This reads the bits, because a driver that assumes finite numbers may drop isnan.
bool is_nan(float x) {
    return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u;
}

// GLSL's own min and max may return either operand if one is NaN, and so hide it.
float real_min(float a, float b) {
    return is_nan(a) ? a : is_nan(b) ? b : min(a, b);
}

float real_max(float a, float b) {
    return is_nan(a) ? a : is_nan(b) ? b : max(a, b);
}

// GLSL leaves log and sqrt of a negative number undefined, and some drivers return a finite one.
float real_log(float x) {
    return x < 0.0 || is_nan(x) ? NAN : log(x);
}

float real_sqrt(float x) {
    return x < 0.0 ? NAN : sqrt(x);
}

// Some drivers compute it from exponentials, which overflow.
float real_tanh(float x) {
    return is_nan(x) ? x : tanh(clamp(x, -15.0, 15.0));
}

// A negative base has a power if the exponent is whole.
float real_pow(float base, float exponent) {
    float size = exp2(exponent * (base == 0.0 ? -1e30 : log2(abs(base))));
    float parity = exponent == round(exponent) ? 1.0 - 2.0 * mod(exponent, 2.0) : NAN;
    return is_nan(base) ? base : base < 0.0 ? parity * size : size;
}

// Beyond a fixed wall stands twice its value, less the mirror image.
vec4 walled(vec4 mirrored, vec2 offset) {
    vec2 point = gl_FragCoord.xy + offset;
    vec2 beyond = step(point, vec2(0.0)) + step(vec2(textureSize(field, 0)), point);
    return dot(beyond, fixed_ends) == 1.0 ? 2.0 * walls - mirrored : mirrored;
}

// Summing differences lets a flat field feel exactly no diffusion.
#define RISE(x, y) (walled(textureOffset(field, place, ivec2(x, y)), vec2(x, y)) - here)

void main() {
    vec4 here = texture(field, place);
    vec4 west = RISE(-1, 0), east = RISE(1, 0), south = RISE(0, -1), north = RISE(0, 1);
    vec4 curvature = weights.x * (west + east + south + north);
    if (weights.y > 0.0) {
        curvature += weights.y * (RISE(-1, -1) + RISE(1, -1) + RISE(-1, 1) + RISE(1, 1));
    }
    mat3x4 rises = mat3x4(east - west, north - south, vec4(0.0));
    vec3 point = vec3(gl_FragCoord.xy, 0.5);
    if (turned > 0.0) {
        rises = mat3x4(rises[1], rises[0], rises[2]);
        point = point.yxz;
    }
    next = here + dt * rates(here, curvature / (dx * dx), rises / (2.0 * dx), point * dx) + trace;
}
