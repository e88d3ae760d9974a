// The detector, as detector.py describes it. A stage that is off has a value that does nothing.
#include "exposure.glsl"

layout(std140, binding = BLOCK_DETECTOR) uniform Detector {
    float given_s;
    float adapting;  // How far the time goes toward the meter's choice. At 0 it is `given_s`.
    float brighter;
    float most_strikes;
    uint seed;
    uint frame;
    uvec2 detector_pad;
    vec2 strikes_s;  // Of protons and of electrons, a second.
    vec2 limits_s;
    float metered_share;
    float target_e;
    float dark_e_s;
    float hot_factor;
    float prnu;
    float dsnu_e;
    float hot_fraction;
    float dead_fraction;
    float full_well_e;
    float read_noise_e;
    float gain_e_dn;
    float bias_dn;
    float photon_noise;
    float dark_noise;
    float spill;
    float top_dn;
    vec3 pixel_um;
    float pairs_per_mev;
    float transfer_s;
    float halo_energy;
};

// Streams of random numbers. The pattern's is the same in every frame.
const uint PATTERN = 0u, PHOTONS = 1u, DARK = 2u, READOUT = 3u, PROTONS = 4u, ELECTRONS = 6u, STRIKES = 8u;

// Four numbers in (0, 1) that depend on nothing but the arguments and the seed. The mix is PCG4D
// (Jarzynski and Olano 2020).
vec4 draws(uint index, uint stream) {
    uvec4 v = uvec4(index, stream, stream == PATTERN ? 0u : frame, seed) * 1664525u + 1013904223u;
    for (int i = 0; i < 2; ++i) {
        v.x += v.y * v.w;
        v.y += v.z * v.x;
        v.z += v.x * v.y;
        v.w += v.y * v.z;
        v ^= v >> 16;
    }
    return (vec4(v >> 9) + 0.5) / 8388608.0;
}

uint index_of(ivec3 pixel) { return uint(pixel.y << 16 | pixel.x); }

// Two independent standard normal numbers.
vec2 normals(vec2 uniforms) {
    float angle = 6.2831853 * (uniforms.y - 0.5);
    return sqrt(max(-2.0 * log(uniforms.x), 0.0)) * vec2(cos(angle), sin(angle));
}

// Exact below a mean of 24. From there on, a normal number with Poisson's skew, rounded.
float poisson(float mean, vec4 luck) {
    if (mean >= 24.0) {
        float z = normals(luck.xy).x, deviation = sqrt(mean - 1.0 / 12.0);
        return max(floor(mean + deviation * z + (z * z - 1.0) / 6.0 + 0.5), 0.0);
    }
    float count = 0.0, chance = exp(-mean), left = luck.x - chance;
    while (left > 0.0 && (count < mean || chance > 1e-7)) {
        chance *= mean / ++count;
        left -= chance;
    }
    return count;
}
