// Feeds raster.glsl from the jobs in QUEUE, whose big triangles go to the next queue.
// The includer defines `vec4 project(int target, vec3 point_m)`.
#include "objects.glsl"

#define BIG_QUEUE (QUEUE + 1)

bool first_triangle(out uint id) {
    id = work_index() * BUNDLE;
    return work_index() < queued(QUEUE);
}

bool find_corners(uint id, out int target, out mat3x4 projected, out bool one_sided) {
#ifdef SKIPS_SHAPE
    if (SKIPS_SHAPE && names_shape(id)) return false;
#endif
    uvec2 job = item(QUEUE, id / BUNDLE);
    uvec4 corners = triangles[job.y * BUNDLE + id % BUNDLE];
    if (corners.x == corners.y) return false;
    Instance instance = instances[job.x & 0xffffffu];
    corners = own_corners(instance, corners);
    mat4x3 pose = render_from_mesh(instance);
    target = int(job.x >> 24);
    one_sided = has_flag(instance, FLAG_ROCK) || (QUEUE == QUEUE_SEEN && corners.w >= ONE_SIDED);  // Both sides cast shadows.
    if (is_shape(instance)) {
        // Only the slopes that face away from a light cast its shadows, so lit ones get no acne.
        one_sided = true;
        if (QUEUE == QUEUE_CAST) corners.xy = corners.yx;
    }
    for (int i = 0; i < 3; ++i) projected[i] = project(target, vertex_m(instance, pose, vertices[corners[i]]));
    return true;
}

#include "raster.glsl"
