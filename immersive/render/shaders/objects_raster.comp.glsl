// Objects into the views. A first round finds each sample's depth; a second names its triangle.
//
// Where two triangles have the very same depth, the last to write wins, and that varies from run to
// run. So a precise target has a round between the two, in which the higher rank wins.
#include "lens.glsl"
#include "samples.glsl"

#define QUEUE QUEUE_SEEN
#define SMALL_TEXELS (SMALL_BODY != 0 ? 256 : 96)
layout(location = 0) uniform ivec4 naming;  // y: 1 if a small body's ground has had this round.
#define SKIPS_SHAPE (naming.y != 0)
layout(binding = IMAGE_OBJECT_DEPTH, r32ui) uniform uimage2DArray object_depth_image;
layout(binding = IMAGE_OBJECT_ID, r32ui) uniform uimage2DArray object_id_image;

vec4 project(int view, vec3 point_m) { return pixels_from_render(view, point_m); }

ivec2 target_texels(int view) { return ivec2(target_px); }

bool first_round() { return naming.x == 0; }

bool worth_drawing(int view, ivec2 low, ivec2 high) { return lens_may_show(view, low, high); }

uint rank_of(uint id);

void cover(int view, ivec2 pixel, int s, float depth, uint id) {
    if (depth >= 1.0) return;
    ivec3 texel = sample_texel(ivec3(pixel, view), s);
    // Positive floats sort as their bits do.
    if (naming.x == 0) {
        imageAtomicMax(object_depth_image, texel, floatBitsToUint(depth));
    } else if (imageLoad(object_depth_image, texel).x == floatBitsToUint(depth)) {
        if (PRECISE != 0 && naming.x == 1) imageAtomicMax(object_id_image, texel, rank_of(id));
        else if (PRECISE == 0 || imageLoad(object_id_image, texel).x == rank_of(id)) imageStore(object_id_image, texel, uvec4(id));
    }
}

#include "raster_objects.glsl"

// Unlike an id, it does not depend on the queue's order. It is above any id that an earlier frame left.
uint rank_of(uint id) {
    uvec2 job = item(QUEUE_SEEN, id / BUNDLE);
    return 0x80000000u | (instances[job.x & 0xffffffu].label * 0x9e3779b1u + job.y * BUNDLE + id % BUNDLE);
}
