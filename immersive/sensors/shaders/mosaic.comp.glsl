// The direct light and the halos together, through each pixel's filter.
#include "image_pass.glsl"
#include "optics.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray direct;
layout(binding = TEXTURE_INPUT_1) uniform sampler2DArray scattered;

// A cubic B-spline through the nodes, as four linear taps.
vec4 halo_at(vec2 pixel, int halo) {
    vec2 at = pixel / halos[halo].x + halos[halo].w, t = fract(at), s = 1.0 - t;
    vec2 second = (4.0 + t * t * (3.0 * t - 6.0)) / 6.0, low = s * s * s / 6.0 + second;
    vec2 size = vec2(textureSize(scattered, 0).xy);
    vec2 a = (floor(at) - 0.5 + second / low) / size, b = (floor(at) + 1.5 + t * t * t / 6.0 / (1.0 - low)) / size;
    vec4 above = mix(textureLod(scattered, vec3(b.x, a.y, halo), 0.0), textureLod(scattered, vec3(a, halo), 0.0), low.x);
    vec4 below = mix(textureLod(scattered, vec3(b, halo), 0.0), textureLod(scattered, vec3(a.x, b.y, halo), 0.0), low.x);
    return mix(below, above, low.y);
}

vec4 result_at(ivec3 pixel) {
    vec4 light = texelFetch(direct, pixel, 0);
    for (int i = 0; i < int(halo_count); ++i) light += halos[i].z * halo_at(vec2(pixel.xy), i);
    return vec4(max(through_filter(light.rgb, pixel.xy), 0.0));
}
