// The lens and the shutter, as optics.py describes them. Axes are the camera's: y is down.

layout(std140, binding = BLOCK_OPTICS) uniform Optics {
    vec4 frustum;  // Of the pinhole picture: left, right, top, bottom.
    float supersampling;
    float optics_pad;
    float halo_count;
    float vignetting_power;
    mat3 electrons_from_radiance;
    vec3 velocity_m_s;
    float per_near_m;
    vec3 spin_rad_s;
    float moves;
    vec2 line_delay_s;
    float blurs;
    ivec4 filters;  // The channel of each pixel in a 2 x 2 block.
    // Grids. x: the step; y: the sigma of the blur onto it; z: the energy; w: the node on pixel 0.
    vec4 halo_base;
    vec4 halos[8];
};

float falloff(vec2 tangents) { return pow(1.0 + dot(tangents, tangents), -0.5 * vignetting_power); }

float through_filter(vec3 light, ivec2 pixel) {
    int channel = filters[(pixel.x & 1) + 2 * (pixel.y & 1)];
    return channel == 0 ? light.r : channel == 1 ? light.g : light.b;
}
