// The light on each sample of the focal plane: distorted, vignetted, and swept by the camera's motion.
#include "exposure.glsl"
#include "image_pass.glsl"
#include "optics.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray radiances;
layout(binding = TEXTURE_INPUT_1) uniform sampler2DArray depths;
layout(binding = TEXTURE_INPUT_2) uniform sampler2DArray lens_map;

const float MOST_TAPS = 6.0, MOST_MOMENTS = 256.0;

vec2 map_at(ivec2 node) { return texelFetch(lens_map, ivec3(node, 0), 0).xy; }

// The pinhole picture has its bottom row first.
vec2 uv_of(vec2 tangents) { return (tangents - frustum.xw) / (frustum.yz - frustum.xw); }

// Where the pinhole picture shows what a ray meets `t_s` later. Its depths give the parallax.
vec2 uv_after(vec2 tangents, float t_s) {
    vec3 turn = spin_rad_s * t_s, ray = vec3(tangents, 1.0), once = cross(turn, ray);
    float squared = dot(turn, turn), angle = sqrt(squared);
    // A GPU's sine is too coarse for the small angles that matter to a long lens.
    vec2 terms = squared < 0.25 ? vec2(1.0, 0.5) - squared * (vec2(1.0 / 6.0, 1.0 / 24.0) - squared * vec2(1.0 / 120.0, 1.0 / 720.0))
                                : vec2(sin(angle) / angle, (1.0 - cos(angle)) / squared);
    ray += terms.x * once + terms.y * cross(turn, once);
    vec2 turned = ray.xy / max(ray.z, 1e-3), uv = uv_of(turned);
    vec3 shift_m = velocity_m_s * t_s;
    for (int i = 0; i < 3 && shift_m != vec3(0.0); ++i) {
        float per_m = per_near_m * textureLod(depths, vec3(uv, 0.0), 0.0).x;
        uv = uv_of(turned + (shift_m.xy - shift_m.z * turned) * per_m);
    }
    return uv;
}

vec4 result_at(ivec3 texel) {
    vec2 size = vec2(imageSize(result_image).xy), cells = vec2(textureSize(lens_map, 0).xy - 1);
    vec2 at = (vec2(texel.xy) + 0.5) * cells / size, part = fract(at);
    ivec2 node = ivec2(at);
    vec2 first = map_at(node), across = map_at(node + ivec2(1, 0)) - first, down = map_at(node + ivec2(0, 1)) - first;
    vec2 twist = map_at(node + 1) - first - across - down;
    vec2 tangents = first + part.x * across + part.y * (down + part.x * twist);

    // Where the lens squeezes the picture, one tap would miss stars.
    vec2 per_tangent = 1.0 / (frustum.yz - frustum.xw), texels = vec2(textureSize(radiances, 0).xy);
    across *= per_tangent * cells.x / size.x;
    down *= per_tangent * cells.y / size.y;
    vec2 taps = clamp(ceil(vec2(length(across * texels), length(down * texels)) - 0.3), 1.0, MOST_TAPS);

    // The path over the exposure is a parabola through its start, middle and end.
    vec2 middle = uv_of(tangents), run = vec2(0.0), bend = vec2(0.0);
    if (moves > 0.0) {
        float t_s = dot((vec2(texel.xy) + 0.5 - 0.5 * size) / supersampling, line_delay_s);
        middle = uv_after(tangents, t_s);
        float blur_s = blurs * exposure_s;
        if (blur_s > 0.0) {
            vec2 start = uv_after(tangents, t_s - 0.5 * blur_s), end = uv_after(tangents, t_s + 0.5 * blur_s);
            run = end - start;
            bend = 2.0 * (start + end - 2.0 * middle);
        }
    }
    float moments = clamp(ceil(1.5 * length(run * texels)), 1.0, MOST_MOMENTS);

    vec3 sum = vec3(0.0);
    for (float j = 0.5; j < taps.y; ++j) {
        for (float i = 0.5; i < taps.x; ++i) {
            vec2 uv = middle + (i / taps.x - 0.5) * across + (j / taps.y - 0.5) * down;
            for (float k = 0.5; k < moments; ++k) {
                float u = k / moments - 0.5;
                sum += textureLod(radiances, vec3(uv + u * (run + u * bend), 0.0), 0.0).rgb;
            }
        }
    }
    return vec4(electrons_from_radiance * sum * (falloff(tangents) / (taps.x * taps.y * moments)), 0.0);
}
