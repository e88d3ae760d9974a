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
    float blur_s;
    ivec4 filters;  // The channel of each pixel in a 2 x 2 block.
    vec4 halos[8];  // x: the grid's step; y: the sigma that the grid is blurred by; z: the energy
};
