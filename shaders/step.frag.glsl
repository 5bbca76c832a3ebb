#version 300 es
// One pass of a forward Euler step. It writes up to four auxiliary fields, or steps up to four species.
// The textures' wrap mode is the boundary condition: repeating is periodic, and repeating the edge is
// a wall half a spacing out. General conditions and shapes are terms of the model's statements, which
// src/discretise/walls/ explains.
//
// src/explorer/live/passes.js appends `main`, which has the model's statements, and defines these:
//   SHEETS         the number of textures that this pass may read, each with up to four fields
//   SLOTS          for each field, four times the number of its texture, plus its channel
//   CONSTANTS      the number of vectors that the constants fill
//   TURNED         1 if the textures' x is the domain's y, as for a line along y
//   NINE           1 for the nine-point Laplacian
//   COMPENSATED    1 if the rounding error of each step is carried into the next
//   HAS_ODD_FIELD  1 if some field's ghost values are not just its mirror image
//   SHAPED         1 if the domain has a shape

precision highp float;
precision highp int;

uniform highp sampler2D sheets[SHEETS];
// The value of each field at the walls.
uniform vec4 walls[SHEETS];
uniform vec4 constants[CONSTANTS];
uniform float dx;
uniform float dt;
uniform float time;
uniform vec4 sides;
// The key from which every point draws its noise in this step.
uniform uvec2 key;
// As in the other engines, this keeps Gray-Scott's dying v out of the denormal numbers.
uniform float trace;
// What rounding dropped from the last step of the species that this pass writes.
uniform highp sampler2D carried;
// This is 1, which the compiler cannot know, and so it cannot simplify the rounding error to 0.
uniform float one;

in vec2 place;
layout(location = 0) out vec4 next;
#if COMPENSATED
layout(location = 1) out vec4 dropped;
#endif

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

// The fields of one texture at this point, and at its lower and upper neighbour along each of the
// texture's axes. `curvature` is dx^2 times their Laplacian.
struct Neighbourhood {
    vec4 here;
    mat2x4 lower;
    mat2x4 upper;
    vec4 curvature;
};

// Beyond a wall, an odd field has twice the wall's value, less its mirror image.
vec4 walled(vec4 mirrored, vec2 offset, mat2x4 is_odd, vec4 wall) {
    vec2 point = gl_FragCoord.xy + offset;
    vec2 beyond = step(point, vec2(0.0)) + step(vec2(textureSize(sheets[0], 0)), point);
    return mix(mirrored, 2.0 * wall - mirrored, equal(is_odd * beyond, vec4(1.0)));
}

#if HAS_ODD_FIELD
#define AT(x, y) walled(textureOffset(sheet, place, ivec2(x, y)), vec2(x, y), is_odd, wall)
#else
#define AT(x, y) textureOffset(sheet, place, ivec2(x, y))
#endif

Neighbourhood neighbourhood(highp sampler2D sheet, mat2x4 is_odd, vec4 wall) {
    vec4 here = texture(sheet, place), west = AT(-1, 0), east = AT(1, 0), south = AT(0, -1), north = AT(0, 1);
    // Summing differences lets a flat field feel exactly no diffusion.
    vec4 curvature = (west - here) + (east - here) + (south - here) + (north - here);
#if NINE
    vec4 corners = (AT(-1, -1) - here) + (AT(1, -1) - here) + (AT(-1, 1) - here) + (AT(1, 1) - here);
    curvature = 4.0 / 6.0 * curvature + 1.0 / 6.0 * corners;
#endif
    return Neighbourhood(here, mat2x4(west, south), mat2x4(east, north), curvature);
}

// Twice the coefficient on a face, times the rise of the potential across it. The coefficient is the
// mean of the two points', and if it is limited, at most twice that of the point which the flux drains.
float face(vec2 coefficients, float rise, bool is_limited) {
    float central = (coefficients[0] + coefficients[1]) * rise;
    if (!is_limited) {
        return central;
    }
    vec2 bounds = 4.0 * coefficients * rise;
    return real_max(real_min(bounds[0], 0.0), real_min(real_max(bounds[1], 0.0), central));
}

// d/dx (c de/dx), from the values of c and of e at three points in a row.
float flux(vec3 c, vec3 e, bool is_limited) {
    return (face(c.yz, e.z - e.y, is_limited) - face(c.xy, e.y - e.x, is_limited)) / (2.0 * dx * dx);
}

// This is the hash of src/domain/random.rs.
uint mixed(uint word) {
    word = (word ^ (word >> 16)) * 0x7feb352du;
    word = (word ^ (word >> 15)) * 0x846ca68bu;
    return word ^ (word >> 16);
}

float uniform_number(uint draw) {
    uint point = uint(gl_FragCoord.y) * uint(textureSize(sheets[0], 0).x) + uint(gl_FragCoord.x);
    return float((mixed(mixed(point ^ key.x) + key.y + draw * 0x9e3779b9u) >> 8) | 1u) / 16777216.0;
}

vec3 own_position() {
    return vec3(TURNED == 1 ? gl_FragCoord.yx : gl_FragCoord.xy, 0.5) * dx;
}

#if SHAPED
// src/explorer/live/cuts.js packs these. The last channel of a point is the number of its cut.
uniform highp sampler2D points;
uniform highp sampler2D cuts;

// How the rim cuts this point's cell, as src/domain/rim.rs explains. The faces are in the order west,
// east, south and north.
struct Cut {
    vec4 open, face;
    vec2 conductance, tilt, area, normal;
    vec3 offset;
    float distance, inside;
};

Cut own_cut() {
    int number = int(texture(points, place).w);
    vec4 parts[5];
    for (int part = 0; part < 5; part++) {
        parts[part] = texelFetch(cuts, ivec2(5 * (number % 256) + part, number / 256), 0);
    }
    return Cut(parts[0], parts[1], parts[2].xy, parts[2].zw, parts[3].xy, parts[3].zw,
               vec3(parts[4].xy, 0.0), parts[4].z, parts[4].w);
}
#endif

// This is 1 at the points next to a side of the box, and 0 elsewhere.
float edge(int axis, int by) {
    return float(int(gl_FragCoord[axis]) == (by < 0 ? 0 : textureSize(sheets[0], 0)[axis] - 1));
}

// A stiff equation's step can be too short to change a float32 at all, which would freeze a growing
// pattern. Kahan's compensated summation lets such changes add up.
vec4 stepped(vec4 here, vec4 rates) {
#if COMPENSATED
    vec4 change = dt * rates + texture(carried, place), sum = here + change;
    dropped = change - (one * sum - here);
    return sum;
#else
    return here + dt * rates + trace;
#endif
}

#define OF(f, part) around[SLOTS[f] / 4].part[SLOTS[f] % 4]
#define LOWER(f, axis) OF(f, lower[axis ^ TURNED])
#define UPPER(f, axis) OF(f, upper[axis ^ TURNED])
#define ROW(f, axis) vec3(LOWER(f, axis), VALUE(f), UPPER(f, axis))

// The model's statements call these.
#define VALUE(f) OF(f, here)
#define SLOPE(f, axis) ((UPPER(f, axis) - LOWER(f, axis)) / (2.0 * dx))
#define SECOND(f, axis) (((LOWER(f, axis) - VALUE(f)) + (UPPER(f, axis) - VALUE(f))) / (dx * dx))
#define LAPLACIAN(f) (OF(f, curvature) / (dx * dx))
#define FLUX_ALONG(c, e, is_limited, axis) flux(ROW(c, axis), ROW(e, axis), is_limited)
#define FLUX(c, e, is_limited) (FLUX_ALONG(c, e, is_limited, 0) + FLUX_ALONG(c, e, is_limited, 1))
#define UNIFORM_NUMBER(draw) uniform_number(uint(draw))
#define BESIDE(f, axis, by) ROW(f, axis)[1 + (by)]
#define EDGE(axis, by) edge(axis ^ TURNED, by)
#define INSIDE cut.inside
#define OPEN(axis, by) cut.open[2 * axis + (1 + (by)) / 2]
#define FACE(axis, by) cut.face[2 * axis + (1 + (by)) / 2]
#define CONDUCTANCE(axis) cut.conductance[axis]
#define TILT(axis) cut.tilt[axis]
#define AREA(axis) cut.area[axis]
#define NORMAL(axis) cut.normal[axis]
#define OFFSET(axis) cut.offset[axis]
#define DISTANCE cut.distance
