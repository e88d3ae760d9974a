// One trail. A work group takes a segment, or else the dot that marks the present.
// A first round notes the most that any segment covers of each pixel, and a second paints that once.
#include "common.glsl"
#include "seen.glsl"

layout(local_size_x = 32) in;
layout(location = 0) uniform vec4 render_from_trail[3];  // Rows.
layout(location = 3) uniform vec4 now;  // xyz: in the render frame; w: seconds into the trail
layout(location = 4) uniform vec4 paint;
layout(location = 5) uniform ivec4 job;  // x: points; y: 1 to paint
layout(std430, binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 0, rgba8) uniform image2DArray color_image;
layout(binding = 1, r32ui) uniform uimage2DArray cover_image;

const float HALF_WIDTH_PX = 0.8, DOT_PX = 3.0;
const float AHEAD_OPACITY = 0.45;

vec4 projected(int view, vec4 point) {
    vec4 p = vec4(point.xyz, 1.0);
    return pixels_from_render(view, vec3(dot(render_from_trail[0], p), dot(render_from_trail[1], p), dot(render_from_trail[2], p)));
}

// Keeps the part of a segment where a linear function, with these values at its ends, is positive.
bool clip(inout vec4 a, inout vec4 b, float at_a, float at_b) {
    vec4 crossing = mix(a, b, at_a / (at_a - at_b));
    if (at_a < 0.0) a = crossing;
    if (at_b < 0.0) b = crossing;
    return max(at_a, at_b) >= 0.0;
}

void main() {
    int n = int(gl_WorkGroupID.x), view = int(gl_WorkGroupID.z);
    bool is_dot = n == job.x - 1;
    vec4 a = is_dot ? pixels_from_render(view, now.xyz) : projected(view, points[n]);
    vec4 b = is_dot ? a : projected(view, points[n + 1]);
    if (any(isnan(a + b)) || !clip(a, b, a.w - 1.0, b.w - 1.0)) return;
    for (int i = 0; i < 2; ++i) {
        if (!clip(a, b, a[i] + 4.0 * a.w, b[i] + 4.0 * b.w)) return;
        if (!clip(a, b, (target_px[i] + 4.0) * a.w - a[i], (target_px[i] + 4.0) * b.w - b[i])) return;
    }
    vec3 from = a.xyz / a.w, run = b.xyz / b.w - from;
    float radius_px = is_dot ? DOT_PX : HALF_WIDTH_PX, opacity = is_dot || points[n].w < now.w ? 1.0 : AHEAD_OPACITY;
    int reach = int(radius_px + 1.5), side = 2 * reach + 1, steps = min(int(largest(abs(run.xy))) / reach + 2, 8192);
    for (int i = int(gl_LocalInvocationID.x); i < steps * side * side; i += 32) {
        ivec2 at = ivec2(floor(from.xy + run.xy * float(i / (side * side)) / float(steps - 1))) + ivec2(i % side, i / side % side) - reach;
        if (any(lessThan(at, ivec2(0))) || off_target(ivec3(at, view))) continue;
        ivec3 pixel = ivec3(at, view), noted = ivec3(at, 2 * view);
        if (job.y != 0) {
            float cover = float(imageAtomicExchange(cover_image, noted, 0u)) / 255.0;
            if (cover == 0.0) continue;
            vec4 color = imageLoad(color_image, pixel);
            // Less alpha marks a panel.
            if (color.a == 1.0) imageStore(color_image, pixel, vec4(mix(color.rgb, paint.rgb, cover), 1.0));
        } else {
            vec2 aside = vec2(at) + 0.5 - from.xy;
            float along = clamp(dot(aside, run.xy) / max(dot(run.xy, run.xy), 1e-9), 0.0, 1.0);
            float cover = opacity * clamp(radius_px + 0.5 - distance(aside, along * run.xy), 0.0, 1.0);
            if (from.z + along * run.z > nearest_depth(pixel)) imageAtomicMax(cover_image, noted, uint(255.0 * cover));
        }
    }
}
