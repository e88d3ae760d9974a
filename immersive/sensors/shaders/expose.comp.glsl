// The electrons that each pixel collects from light, heat and particles.
#include "detector.glsl"
#include "image_pass.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray rates;
layout(binding = TEXTURE_INPUT_1) uniform sampler2DArray smear_rates;
layout(binding = TEXTURE_INPUT_2) uniform usampler2DArray track_electrons;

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

vec4 result_at(ivec3 pixel) {
    uint index = index_of(pixel);
    vec4 pattern = draws(index, PATTERN);
    if (pattern.z < dead_fraction) return vec4(0.0);
    float light_e = texelFetch(rates, pixel, 0).x * exposure_s * max(1.0 + prnu * normals(pattern.xy).x, 0.0);
    if (transfer_s > 0.0) light_e += texelFetch(smear_rates, pixel, 0).x * transfer_s;
    float heat_e = dark_e * (pattern.w < hot_fraction ? hot_factor : 1.0);
    if (photon_noise > 0.0) light_e = poisson(light_e, draws(index, PHOTONS));
    if (dark_noise > 0.0) heat_e = poisson(heat_e, draws(index, DARK));
    float tracks_e = has_tracks != 0u ? float(texelFetch(track_electrons, pixel, 0).x) : 0.0;
    return vec4(min(light_e + heat_e + tracks_e, 1e30));
}
