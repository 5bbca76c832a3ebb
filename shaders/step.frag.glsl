#version 300 es
// One forward Euler step of (u, v). The texture's wrap mode is the boundary condition: repeating
// is periodic, and repeating the edge is a Neumann wall half a spacing out.

precision highp float;

uniform highp sampler2D field;
// The stencil's weights for an edge neighbour and a corner neighbour.
uniform vec2 weights;
// Du and Dv over dx^2.
uniform vec2 spread;
// (k, F) at the bottom left and the top right. They differ only in the spatial map.
uniform vec2 low_rates;
uniform vec2 high_rates;
uniform float dt;

in vec2 place;
out vec2 next;

// As in the other engines, this keeps a dying v out of the denormal numbers.
const float TRACE = 1e-18;

// Summing differences lets a flat field feel exactly no diffusion.
#define RISE(x, y) (textureOffset(field, place, ivec2(x, y)).xy - here)

void main() {
    vec2 here = texture(field, place).xy;
    vec2 laplacian = weights.x * (RISE(-1, 0) + RISE(1, 0) + RISE(0, -1) + RISE(0, 1));
    if (weights.y > 0.0) {
        laplacian += weights.y * (RISE(-1, -1) + RISE(1, -1) + RISE(-1, 1) + RISE(1, 1));
    }
    vec2 rates = low_rates + (high_rates - low_rates) * place;
    float u = here.x, v = here.y, kill = rates.x, feed = rates.y;
    float autocatalysis = u * v * v;
    vec2 reaction = vec2(feed * (1.0 - u) - autocatalysis, autocatalysis - (feed + kill) * v);
    next = here + dt * (spread * laplacian + reaction) + TRACE;
}
