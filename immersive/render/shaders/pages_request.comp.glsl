// Marks the pages that each pixel's shadow lookups will read, and lists the objects' pixels.
#include "lens.glsl"
#include "object_pixels.glsl"
#include "pages_wanted.glsl"
#include "relief.glsl"
#include "seen.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

shared uint listed_count, first_listed;

// An invocation takes two by two pixels: a page's margin covers those that it does not ask for.
// Returns a bit for each that shows an object.
int request(ivec3 corner) {
    if (off_target(corner) || (corner.xy != ivec2(0) && !lens_may_show(corner.z, corner.xy, corner.xy + 1))) return 0;
    // The farthest and the nearest ground, the same of objects, and for glare the eye.
    vec4 depths = vec4(1.0, 0.0, 1.0, 0.0);
    int shown = 0;
    for (int i = 0; i < 4; ++i) {
        ivec3 pixel = corner + ivec3(i & 1, i >> 1, 0);
        vec4 objects = off_target(pixel) ? vec4(0.0) : visible_object_depths(pixel);
        float ground = ground_depth(pixel), object = max(largest(objects.xy), largest(objects.zw));
        if (object > 0.0) {
            shown |= 1 << i;
            depths.zw = vec2(min(depths.z, object), max(depths.w, object));
        }
        if (ground > 0.0 && dot(sign(objects), vec4(1.0)) < SAMPLES) depths.xy = vec2(min(depths.x, ground), max(depths.y, ground));
    }
    ivec4 differ = ivec4(depths.y > 1.03 * depths.x, depths.y > 0.0, depths.w > 1.03 * depths.z, depths.w > 0.0) << ivec4(0, 1, 2, 3);
    vec3 eye_m = views[corner.z].eye_m.xyz, ray = pixel_ray(corner.z, vec2(corner.xy) + 1.0);
    int spots = differ.x | differ.y | differ.z | differ.w | int(corner.xy == ivec2(0)) << 4;
    if (spots != 0) do {
        int spot = findLSB(spots);
        vec3 point_m = spot == 4 ? eye_m : eye_m + ray * (near_m / depths[spot & 3]);
        want_point(spot < 2 ? receiver_m(point_m) : point_m);
    } while ((spots &= spots - 1) != 0);
    return shown;
}

void main() {
    // In Z order, so that a run of the list is a compact patch.
    uvec2 turn = uvec2(gl_LocalInvocationIndex) >> uvec2(0, 1);
    uvec2 within = turn & 1u | turn >> 1 & 2u | turn >> 2 & 4u | turn >> 3 & 8u;
    ivec3 corner = ivec3(2u * (16u * gl_WorkGroupID.xy + within), gl_WorkGroupID.z);
    int shown = request(corner);
#if !SMALL_BODY
    if (gl_LocalInvocationIndex == 0u) listed_count = 0u;
    barrier();
    uint index = shown != 0 ? atomicAdd(listed_count, uint(bitCount(shown))) : 0u;
    barrier();
    if (gl_LocalInvocationIndex == 0u && listed_count != 0u) first_listed = reserve_pixels(listed_count);
    barrier();
    if (shown != 0) list_pixels(first_listed + index, corner, shown);
#endif
}
