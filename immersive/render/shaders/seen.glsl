// What the visibility passes found at a pixel. Depth is near / z, and 0 where there is nothing.
#include "object_depths.glsl"
#include "pages.glsl"

layout(binding = TEXTURE_DEPTH) uniform sampler2DArray depths;

float ground_depth(ivec3 pixel) {
    return texelFetch(depths, ivec3(clamp(pixel.xy, ivec2(0), ivec2(target_px) - 1), pixel.z), 0).x;
}

// It may lie behind the ground.
float object_depth(ivec3 pixel, int s) {
    return has_casters != 0 ? uintBitsToFloat(texelFetch(object_depths, sample_texel(pixel, s), 0).x) : 0.0;
}

float nearest_depth(ivec3 pixel) { return max(ground_depth(pixel), object_depth(pixel, 0)); }

// How the ground's depth changes from pixel to pixel, taken on the side that has no edge.
vec2 depth_gradient(ivec3 pixel, float depth) {
    vec2 ahead = vec2(ground_depth(pixel + ivec3(1, 0, 0)), ground_depth(pixel + ivec3(0, 1, 0))) - depth;
    vec2 behind = depth - vec2(ground_depth(pixel - ivec3(1, 0, 0)), ground_depth(pixel - ivec3(0, 1, 0)));
    return mix(ahead, behind, lessThan(abs(behind), abs(ahead)));
}

// Each sample's depth where an object is in front of the ground, and 0 elsewhere.
vec4 visible_object_depths(ivec3 pixel) {
    vec4 depths = has_casters != 0 ? uintBitsToFloat(sample_depth_bits(pixel)) : vec4(0.0);
    if (depths == vec4(0.0)) return depths;
    float ground = ground_depth(pixel);
    vec2 gradient = SAMPLES > 1 ? depth_gradient(pixel, ground) : vec2(0.0);
    for (int s = 0; s < SAMPLES; ++s) {
        if (depths[s] <= ground + dot(gradient, sample_offset_px(s))) depths[s] = 0.0;
    }
    return depths;
}
