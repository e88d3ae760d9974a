// Counts, in each pixel's four samples, the faces of a ghost: in layer 0
// all of them, and in layer 1 those that nothing hides. A work group takes a triangle.
#include "seen.glsl"
#include "veil.glsl"

layout(local_size_x = GHOST_GROUP, local_size_y = GHOST_GROUP) in;
layout(std430, binding = 0) readonly buffer Corners { vec4 corners_m[]; };
layout(location = 0) uniform vec4 pose_rows[3];

// A ghost that lies on the real tool is not hidden by it.
const float FORGIVEN_M = 0.003;

void main() {
    int view = int(gl_WorkGroupID.z);
    int first = 3 * int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
    if (first >= corners_m.length()) return;
    vec3 x, y, z_m;
    for (int i = 0; i < 3; ++i) {
        vec3 point_m = corners_m[first + i] * mat3x4(pose_rows[0], pose_rows[1], pose_rows[2]);
        vec4 at = pixels_from_render(view, point_m);
        if (at.w < near_m) return;
        x[i] = at.x / at.w;
        y[i] = at.y / at.w;
        z_m[i] = at.w;
    }
    float area = (x.y - x.x) * (y.z - y.x) - (x.z - x.x) * (y.y - y.x);
    ivec2 low = max(ivec2(min(x.x, min(x.y, x.z)), min(y.x, min(y.y, y.z))), 0);
    ivec2 high = min(ivec2(max(x.x, max(x.y, x.z)), max(y.x, max(y.y, y.z))), ivec2(target_px) - 1);
    if (area == 0.0 || any(greaterThan(low, high))) return;
    if (gl_LocalInvocationIndex == 0u) touch_veil(view, low, high);

    for (int row = low.y + int(gl_LocalInvocationID.y); row <= high.y; row += GHOST_GROUP) {
        for (int column = low.x + int(gl_LocalInvocationID.x); column <= high.x; column += GHOST_GROUP) {
            uint covered = 0u;
            vec3 weights;
            for (int s = 0; s < 4; ++s) {
                vec2 side = vec2(s & 1, s >> 1) - 0.5, at = vec2(column, row) + 0.5 + 0.5 * side + 0.25 * vec2(-side.y, side.x);
                // Two faces that share an edge get the same bits for it, with opposite signs.
                vec3 u = x - at.x, v = y - at.y;
                precise vec3 edges = u.yzx * v.zxy - u.zxy * v.yzx;
                if (all(greaterThan(edges * sign(area), vec3(0.0)))) {
                    ++covered;
                    weights = edges / area;
                }
            }
            if (covered == 0u) continue;
            ivec3 pixel = ivec3(column, row, view);
            add_to_veil(pixel, 0, covered);
            if (nearest_depth(pixel) * (1.0 / dot(weights, 1.0 / z_m) - FORGIVEN_M) < near_m) add_to_veil(pixel, 1, covered);
        }
    }
}
