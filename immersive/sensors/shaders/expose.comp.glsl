// The electrons that each pixel collects from light, heat and particles.
#include "detector.glsl"
#include "image_pass.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray rates;
layout(binding = TEXTURE_INPUT_1) uniform sampler2DArray smear_rates;
layout(binding = 1, r32ui) uniform uimage2DArray track_image;

vec4 result_at(ivec3 pixel) {
    uint index = index_of(pixel);
    vec4 pattern = draws(index, PATTERN);
    // The tracks are wiped for the next frame as they are read.
    float tracks_e = float(imageLoad(track_image, pixel).x);
    if (tracks_e > 0.0) imageStore(track_image, pixel, uvec4(0u));
    if (pattern.z < dead_fraction) return vec4(0.0);
    float light_e = texelFetch(rates, pixel, 0).x * exposure_s * max(1.0 + prnu * normals(pattern.xy).x, 0.0);
    if (transfer_s > 0.0) light_e += texelFetch(smear_rates, pixel, 0).x * transfer_s;
    float heat_e = dark_e_s * exposure_s * (pattern.w < hot_fraction ? hot_factor : 1.0);
    if (photon_noise > 0.0) light_e = poisson(light_e, draws(index, PHOTONS));
    if (dark_noise > 0.0) heat_e = poisson(heat_e, draws(index, DARK));
    return vec4(min(light_e + heat_e + tracks_e, 1e30));
}
