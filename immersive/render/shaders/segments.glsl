// Thin lines over the finished picture, a segment to a work group of 32.
// A first round notes the most that any segment covers of each pixel, and a second paints that once.
#include "common.glsl"
#include "seen.glsl"

layout(local_size_x = 32) in;
layout(binding = 0, rgba8) uniform image2DArray color_image;
layout(binding = 1, r32ui) uniform uimage2DArray cover_image;

// Keeps the part of a segment where a linear function, with these values at its ends, is positive.
bool clip(inout vec4 a, inout vec4 b, float at_a, float at_b) {
    vec4 crossing = mix(a, b, at_a / (at_a - at_b));
    if (at_a < 0.0) a = crossing;
    if (at_b < 0.0) b = crossing;
    return max(at_a, at_b) >= 0.0;
}

// The ends are `pixels_from_render`'s. It is hidden by what is nearer by the factor `slack`, and
// then keeps the share `hidden` of its opacity.
void draw_segment(vec4 a, vec4 b, float radius_px, vec4 paint, float slack, float hidden, bool painting) {
    int view = int(gl_WorkGroupID.z);
    if (any(isnan(a + b)) || !clip(a, b, a.w - 1.0, b.w - 1.0)) return;
    for (int i = 0; i < 2; ++i) {
        if (!clip(a, b, a[i] + 8.0 * a.w, b[i] + 8.0 * b.w)) return;
        if (!clip(a, b, (target_px[i] + 8.0) * a.w - a[i], (target_px[i] + 8.0) * b.w - b[i])) return;
    }
    vec3 from = a.xyz / a.w, run = b.xyz / b.w - from;
    int reach = int(radius_px + 1.5), side = 2 * reach + 1, steps = min(int(largest(abs(run.xy))) / reach + 2, 8192);
    for (int i = int(gl_LocalInvocationID.x); i < steps * side * side; i += 32) {
        ivec2 at = ivec2(floor(from.xy + run.xy * float(i / (side * side)) / float(steps - 1))) + ivec2(i % side, i / side % side) - reach;
        if (any(lessThan(at, ivec2(0))) || off_target(ivec3(at, view))) continue;
        ivec3 pixel = ivec3(at, view), noted = ivec3(at, 2 * view);
        if (painting) {
            vec4 kept = unpackUnorm4x8(imageAtomicExchange(cover_image, noted, 0u));
            if (kept.a == 0.0) continue;
            vec4 color = imageLoad(color_image, pixel);
            // Less alpha marks a panel.
            if (color.a == 1.0) imageStore(color_image, pixel, vec4(mix(color.rgb, kept.rgb, kept.a), 1.0));
        } else {
            vec2 aside = vec2(at) + 0.5 - from.xy;
            float along = clamp(dot(aside, run.xy) / max(dot(run.xy, run.xy), 1e-9), 0.0, 1.0);
            float cover = paint.a * clamp(radius_px + 0.5 - distance(aside, along * run.xy), 0.0, 1.0);
            if (slack * (from.z + along * run.z) <= nearest_depth(pixel)) cover *= hidden;
            if (cover > 0.0) imageAtomicMax(cover_image, noted, packUnorm4x8(vec4(paint.rgb, cover)));
        }
    }
}
