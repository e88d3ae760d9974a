// Lists, for each view, the patches that it may see.
#include "ground_rings.glsl"
#include "views.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(std430, binding = 0) buffer Command { uint bundles; uint patch_count; };
// xy: the patch's first texel; z: level; w: view, then the edges of the level that it touches.
layout(std430, binding = 1) writeonly buffer Patches { ivec4 patches[]; };

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    int level = finest_mesh_level + int(gl_GlobalInvocationID.z);
    ivec2 index = first_patch(level) + id;
    if (level > finest_mesh_level) {
        ivec2 in_hole = index - (first_patch(level - 1) >> 1);
        if (all(greaterThanEqual(in_hole, ivec2(0))) && all(lessThan(in_hole, ivec2(PATCHES / 2)))) {
            return;
        }
    }

    ivec2 corner = index * PATCH_CELLS;
    int low = 0x7fffffff, high = -0x7fffffff;
    for (int j = 0; j <= PATCH_CELLS; j += 2) {
        for (int i = 0; i <= PATCH_CELLS; i += 2) {
            int height = height_at(corner + ivec2(i, j), level);
            low = min(low, height);
            high = max(high, height);
        }
    }
    float relief_m = float(high - low) * HEIGHT_STEP_M;
    vec3 centre_m = point_from_chart(
        texel_offset_m(corner + PATCH_CELLS / 2, level), above_origin_m(low) + 0.5 * relief_m);
    // The margin covers the vertices that were skipped, and the morph.
    float spacing_m = level_spacing_m(level);
    float radius_m = length(vec2(0.72 * PATCH_CELLS * spacing_m, 0.5 * relief_m + 3.0 * spacing_m));

    ivec4 edges = ivec4(equal(id.xxyy, ivec4(0, PATCHES - 1, 0, PATCHES - 1))) << ivec4(8, 9, 10, 11);
    for (int view = 0; view < int(view_count); ++view) {
        // A long lens has no true ground in view for half the way to its focus: see focus.py.
        // A wide one that is away from the focus has only borrowed it.
        vec3 eye_m = views[view].eye_m.xyz;
        bool narrow = views[view].tangents.y - views[view].tangents.x < 1.0;
        if (narrow && distance(centre_m, eye_m) + radius_m < 0.5 * length(cross(eye_m, origin_up))) continue;
        if (sphere_in_view(view, centre_m, radius_m)) {
            int flags = view | edges.x | edges.y | edges.z | edges.w;
            patches[atomicAdd(patch_count, 1u)] = ivec4(corner, level, flags);
        }
    }
}
