#version 300 es
// Sets the points within `radius` of a stroke to `level`. Lengths are in mesh spacings.

precision highp float;

uniform vec2 from;
uniform vec2 to;
uniform float radius;
uniform vec4 level;
// The side of the mesh along each periodic axis, or zero between walls.
uniform vec2 period;

layout(location = 0) out vec4 next;
// The rounding error that a step carries, if it carries any.
layout(location = 1) out vec4 dropped;

float distance_to_stroke(vec2 point) {
    vec2 stroke = to - from, offset = point - from;
    float along = clamp(dot(offset, stroke) / max(dot(stroke, stroke), 1e-6), 0.0, 1.0);
    return distance(offset, along * stroke);
}

void main() {
    // Of a point's periodic images, the nine around the middle of the stroke are tried.
    vec2 turns = round(((from + to) / 2.0 - gl_FragCoord.xy) / max(period, 1.0));
    float nearest = 2.0 * radius;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            nearest = min(nearest, distance_to_stroke(gl_FragCoord.xy + (turns + vec2(x, y)) * period));
        }
    }
    if (nearest > radius) {
        discard;
    }
    next = level;
    dropped = vec4(0.0);
}
