// The objects' depth at all of a pixel's samples, in one fetch.
#include "samples.glsl"
#include "views.glsl"

layout(binding = TEXTURE_OBJECT_DEPTH) uniform usampler2DArray object_depths;

uvec4 sample_depth_bits(ivec3 pixel) {
    if (SAMPLES == 1) return uvec4(texelFetch(object_depths, pixel, 0).x, 0u, 0u, 0u);
    return textureGather(object_depths, vec3((vec2(pixel.xy) + 0.5) / target_px, pixel.z)).wzxy;
}
