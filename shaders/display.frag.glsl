#version 300 es
// The colour of one species, on a landscape whose height is that or another. The lighting is that of the figures.
// SHAPED is defined as 1 if the domain has a shape.

precision highp float;

uniform highp sampler2D field;
uniform sampler2D palette;
// The channels of those two species, and the values at which the palette begins and ends.
uniform vec2 species;
uniform vec2 ends;
// What turns the height's rise over one mesh spacing into a slope; zero for a flat picture.
uniform float relief;
// A 1D run is shown as a ring of past rows: how far the ring has turned, and how much is unfilled.
uniform float turn;
uniform float unfilled;
// The share of the height, at the top, over which the newest row is drawn out.
uniform float band;
// The share of the picture's width that a growing domain fills. A 1D run has one for each of its 384 rows.
uniform vec4 extents[96];
#if SHAPED
// Each point has the column and the row of the nearest one inside, and the share of its cell that is inside.
uniform highp sampler2D points;
// The side of the mesh along each periodic axis, or zero between walls.
uniform vec2 period;
#endif

// The colours of the panel, which lies behind the domain, and of a shape's outline.
const vec3 GROUND = vec3(20.0, 22.0, 28.0) / 255.0, OUTLINE = vec3(0.85);

in vec2 place;
out vec4 colour;

// Catmull-Rom passes through the samples, so a checkerboard on the mesh stays in plain sight.
vec4 interpolating(float t) {
    return vec4(((2.0 - t) * t - 1.0) * t, (3.0 * t - 5.0) * t * t + 2.0,
                ((4.0 - 3.0 * t) * t + 1.0) * t, (t - 1.0) * t * t) / 2.0;
}

// The cubic B-spline has smooth slopes, so highlights do not trace the mesh.
vec4 smoothing(float t) {
    float s = 1.0 - t;
    return vec4(s * s * s, (3.0 * t - 6.0) * t * t + 4.0, (3.0 * s - 6.0) * s * s + 4.0, t * t * t) / 6.0;
}

vec4 smoothing_slope(float t) {
    float s = 1.0 - t;
    return vec4(-s * s, (3.0 * t - 4.0) * t, (4.0 - 3.0 * s) * s, t * t) / 2.0;
}

vec3 lit(vec3 paint, vec2 slope) {
    vec3 normal = normalize(vec3(-slope, 1.0)), lamp = normalize(vec3(-0.5, 0.6, 0.65));
    float highlight = pow(max(dot(normal, normalize(lamp + vec3(0.0, 0.0, 1.0))), 0.0), 48.0);
    float rim = (1.0 - normal.z) * (1.0 - normal.z);
    return paint * (0.4 + 0.8 * max(dot(normal, lamp), 0.0)) + 0.55 * highlight + 0.5 * rim;
}

void main() {
    vec2 size = vec2(textureSize(field, 0));
    float height = band > 0.0 ? min(place.y / (1.0 - band), 1.0 - 0.5 / size.y) : place.y;
    int row = band > 0.0 ? int(fract(height + turn) * size.y) : 0;
    float extent = extents[row / 4][row % 4];
    // A line grows from the left of the picture, and a plane from its middle.
    vec2 own = band > 0.0 ? vec2(place.x / extent, height) : 0.5 + (place - 0.5) / extent;
    vec2 point = vec2(own.x, own.y + turn) * size - 0.5, corner = floor(point), t = point - corner;
    mat4 values, heights, shares;
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            vec2 texel = corner + vec2(x, y) - 0.5;
            if (band > 0.0) {
                // The ring's oldest and newest rows lie side by side, but are no neighbours.
                texel.y = clamp(texel.y, (turn + max(unfilled, 0.0)) * size.y + 0.5, (turn + 1.0) * size.y - 0.5);
            }
#if SHAPED
            vec4 nearest = texture(points, texel / size);
            bool is_in_box = all(lessThan(abs(texel / size - 0.5), 0.5 + period));
            shares[y][x] = is_in_box ? nearest.z : 0.0;
            texel = nearest.xy + 0.5;
#endif
            vec4 each = texture(field, texel / size);
            values[y][x] = each[int(species.x)];
            heights[y][x] = each[int(species.y)];
        }
    }
    float value = dot(interpolating(t.x), values * interpolating(t.y));
    vec2 slope = vec2(dot(smoothing_slope(t.x), heights * smoothing(t.y)),
                      dot(smoothing(t.x), heights * smoothing_slope(t.y)));
    float share = (value - ends.x) / (ends.y - ends.x);
    vec3 paint = texture(palette, vec2((share * 255.0 + 0.5) / 256.0, 0.5)).rgb;
    if (relief > 0.0) {
        paint = lit(paint, relief * slope);
    }
    if (height < unfilled || isnan(value) || isinf(value)) {
        paint = vec3(0.0);
    }
#if SHAPED
    // This is the distance from the outline in pixels, which is positive inside.
    float covered = dot(smoothing(t.x), shares * smoothing(t.y));
    float depth = (covered - 0.5) / max(length(vec2(dFdx(covered), dFdy(covered))), 1e-6);
    paint = mix(depth > 0.0 ? paint : GROUND, OUTLINE, clamp(1.2 - abs(depth), 0.0, 1.0));
#endif
    bool is_beyond = any(greaterThan(abs(own - 0.5), vec2(0.5))) && height >= unfilled;
    colour = vec4(is_beyond ? GROUND : paint, 1.0);
}
