// What each pixel's centre sees: its normal, the visible share of the Sun, and which object it is.
#include "hit.glsl"
#include "relief.glsl"
#include "shadows.glsl"
#include "shape.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
// Layer 0 of each view: the normal and the Sun. Layer 1: the depth; the two halves of the object's
// label; and the share of the Sun that objects leave. Layer 2: the skyline's elevation without the
// close steps, and how far from the pixel those may reach.
layout(binding = 0) writeonly uniform image2DArray truth_image;

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (off_target(pixel)) return;
    float depth = ground_depth(pixel);
    vec4 truth = vec4(0.0), seen = vec4(depth, 0.0, 0.0, 1.0), beyond = vec4(0.0);
    if (object_depth(pixel, 0) > depth) {
        Hit hit = hit_at(pixel, 0);
        seen.xyz = vec3(object_depth(pixel, 0), hit.instance.label >> 16, hit.instance.label & 0xffffu);
        truth.w = sun_at_hit(hit);
        truth.xyz = hit.normal;
    } else if (SMALL_BODY == 0 && depth > 0.0) {
        vec3 point_m = views[pixel.z].eye_m.xyz + pixel_ray(pixel.z, vec2(pixel.xy) + 0.5) * (near_m / depth);
        vec2 offset_m = chart_from_point(point_m).xy;
        Detail detail = detail_at(offset_m);
        Ground ground = ground_at(offset_m, detail);
        mat3 axes = axes_at(offset_m);
        float sun_elevation_rad = exact_asin(dot(sun_direction, axes[2]));
        seen.w = sun_past_objects(receiver_m(point_m), vec3(0.0));
        truth = vec4(axes * ground.normal, seen.w * sun_visible(sun_elevation_rad, ground.skyline_rad));
        beyond.x = unpack_elevation_rad(textureLod(skylines, level_uv(offset_m, detail.level), 0.0).w);
        beyond.y = (CLOSE_STEPS + 1.5) * level_spacing_m(detail.level);
    }
    imageStore(truth_image, ivec3(pixel.xy, 3 * pixel.z), truth);
    imageStore(truth_image, ivec3(pixel.xy, 3 * pixel.z + 1), seen);
    imageStore(truth_image, ivec3(pixel.xy, 3 * pixel.z + 2), beyond);
}
