// Queues what each view may see, at the level of detail that it needs.
#define QUEUE QUEUE_SEEN
#define MESHES_EACH 2
#include "mesh_queue.glsl"
#include "seen.glsl"

layout(location = 0) uniform ivec4 stage;  // x: 1 for a small body's ground, and 0 for all else.

const float SMALL_RADIUS_PX = 6.0;

float hiding_depth(ivec3 pixel) {
    return SMALL_BODY == 0 ? ground_depth(pixel) : object_depth(ivec3(clamp(pixel.xy, ivec2(0), ivec2(target_px) - 1), pixel.z), 0);
}

// Whether a small object lies behind the ground, to judge by the corners and middle of its square.
bool hidden(int view, vec3 centre_m, float radius_m, float radius_px) {
    vec4 centre = pixels_from_render(view, centre_m);
    if (radius_px > SMALL_RADIUS_PX || centre.w < 4.0 * radius_m) return false;
    vec2 at_px = centre.xy / centre.w;
    float reach_px = radius_px * dot(pixel_ray(view, at_px), pixel_ray(view, at_px)) + 1.0;
    float farthest = hiding_depth(ivec3(at_px, view));
    for (int i = 0; i < 4; ++i) {
        farthest = min(farthest, hiding_depth(ivec3(at_px + reach_px * (2.0 * vec2(i & 1, i >> 1) - 1.0), view)));
    }
    return farthest > near_m / (centre.w - radius_m);
}

void cull() {
    uint index;
    if (SMALL_BODY != 0 && stage.x != 0) {
        index = uint(groups[SHAPE_GROUP].x) + gl_GlobalInvocationID.x;
        if (int(gl_GlobalInvocationID.x) >= groups[SHAPE_GROUP].y) return;
    } else if (!find_member(int(gl_GlobalInvocationID.x), false, index) || is_shape(instances[index])) {
        return;
    }
    Instance instance = instances[index];
    if (!has_flag(instance, FLAG_SEEN)) return;
    mat4x3 pose = render_from_mesh(instance);
    float scale = longest_axis(pose);
    vec3 centre_m = pose * vec4(lods[instance.lod].centre_m, 1.0);
    float radius_m = scale * length(lods[instance.lod].half_m);

    // Both eyes and all screens get the same mesh, or the difference would shimmer or show a seam.
    float range_m = max(distance(centre_m, views[0].eye_m.xyz) - radius_m, near_m);
    float pixel_m = range_m * detail_tangent * coarseness, radius_px = radius_m / (range_m * pixel_tangent(0));
    if (radius_m < 0.3 * pixel_m) return;
    for (int view = 0; view < int(view_count); ++view) {
        if (!sphere_in_view(view, centre_m, radius_m) || hidden(view, centre_m, radius_m, radius_px)) continue;
        Lod lod = lod_within(instance.lod, LOD_ERROR_PX * pixel_m / scale);
        queue_mesh(index, view, lod);
        if (is_shape(instance)) atomicAdd(heads[QUEUE_SHAPE].w, lod.bundles);
    }
}

void main() {
    begin_meshes();
    cull();
    end_meshes();
}
