// How the stored radiance is exposed, and the size of the bloom's grid.

layout(std140, binding = BLOCK_VISION) uniform Vision {
    vec3 visor_tint;
    float remaining_gain;  // What the stored radiance still lacks of the exposure.
    float is_eye;          // 0 for a camera.
    float night_white_cd_m2;  // The luminance that an exposure of 1 stands for; 0 by day.
    layout(offset = 32) ivec2 bloom_size;
    int cell_px;
};
