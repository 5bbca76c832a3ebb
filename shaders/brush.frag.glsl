#version 300 es
// Sets the points within `radius` of a stroke to `level`. Lengths are in mesh spacings.

precision highp float;

uniform vec2 from;
uniform vec2 to;
uniform float radius;
uniform vec4 level;

out vec4 next;

void main() {
    vec2 stroke = to - from, point = gl_FragCoord.xy - from;
    float along = clamp(dot(point, stroke) / max(dot(stroke, stroke), 1e-6), 0.0, 1.0);
    if (distance(point, along * stroke) > radius) {
        discard;
    }
    next = level;
}
