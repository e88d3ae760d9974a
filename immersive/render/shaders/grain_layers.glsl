// The grain texture's layers. A shape layer holds two slopes, a shade and a height; a light layer
// holds the light caught at each of four tangents of the Sun's elevation.
const vec4 GRAIN_TANGENTS = vec4(0.05, 0.125, 0.3125, 0.78125);

int shape_layer(int pattern) { return 2 * pattern; }

// A small body has three planes, on each of which the Sun has another bearing.
int light_layer(int pattern, int plane) { return plane == 0 ? 2 * pattern + 1 : 4 + 2 * plane + pattern; }

// Seen from the light, grains hide their own shadows.
float shadows_shown(float cos_phase) { return min(0.3 + 1.6 * sqrt(max(1.0 - cos_phase, 0.0)), 1.0); }
