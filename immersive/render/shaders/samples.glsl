// Objects are sampled SAMPLES times a pixel: once, or on a rotated grid of four.

vec2 sample_offset_px(int s) {
    // Worked out, as a GPU would keep a table in slow memory.
    vec2 side = vec2(s & 1, s >> 1) - 0.5;
    return SAMPLES == 1 ? vec2(0.0) : 0.5 * side + 0.25 * vec2(-side.y, side.x);
}

ivec3 sample_texel(ivec3 pixel, int s) {
    return SAMPLES == 1 ? pixel : ivec3(2 * pixel.xy + ivec2(s & 1, s >> 1), pixel.z);
}
