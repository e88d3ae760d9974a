// Marks the pages that each pixel's shadow lookups will read, and lists the objects' pixels.
#include "lens.glsl"
#include "object_pixels.glsl"
#include "pages_wanted.glsl"
#include "relief.glsl"
#include "seen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// An invocation takes two by two pixels: a page's margin covers those that it does not ask for.
void main() {
    // In Z order, so that a run of the list is a compact patch.
    uvec2 turn = uvec2(gl_LocalInvocationIndex) >> uvec2(0, 1);
    uvec2 within = turn & 1u | turn >> 1 & 2u | turn >> 2 & 4u;
    ivec3 corner = ivec3(2u * (8u * gl_WorkGroupID.xy + within), gl_WorkGroupID.z);
    if (off_target(corner) || (corner.xy != ivec2(0) && !lens_may_show(corner.z, corner.xy, corner.xy + 1))) return;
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
    if (SMALL_BODY == 0 && shown != 0) list_pixels(corner, shown);
    ivec4 differ = ivec4(depths.y > 1.03 * depths.x, depths.y > 0.0, depths.w > 1.03 * depths.z, depths.w > 0.0) << ivec4(0, 1, 2, 3);
    vec3 eye_m = views[corner.z].eye_m.xyz, ray = pixel_ray(corner.z, vec2(corner.xy) + 1.0);
    int spots = differ.x | differ.y | differ.z | differ.w | int(corner.xy == ivec2(0)) << 4;
    if (spots != 0) do {
        int spot = findLSB(spots);
        vec3 point_m = spot == 4 ? eye_m : eye_m + ray * (near_m / depths[spot & 3]);
        want_point(spot < 2 ? receiver_m(point_m) : point_m);
    } while ((spots &= spots - 1) != 0);
}
