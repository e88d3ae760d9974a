// The grain texture's layers. A shape layer holds two slopes, a shade and a height; a light layer
// holds the light caught at each of four tangents of the Sun's elevation.
const vec4 GRAIN_TANGENTS = vec4(0.05, 0.125, 0.3125, 0.78125);

int shape_layer(int pattern) { return 2 * pattern; }

int light_layer(int pattern) { return 2 * pattern + 1; }

// Seen from the light, grains hide their own shadows.
float shadows_shown(float cos_phase) { return min(0.3 + 1.6 * sqrt(max(1.0 - cos_phase, 0.0)), 1.0); }
