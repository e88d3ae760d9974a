// The pixels that show an object. Listed, they fill whole work groups however small the rocks are.
#include "common.glsl"
#include "queues.glsl"
#include "views.glsl"

layout(binding = IMAGE_OBJECT_PIXELS, r32ui) uniform uimage2DArray object_pixels;

ivec3 list_texel(uint index) {
    uvec2 size = uvec2(target_px);
    return ivec3(index % size.x, index / size.x % size.y, index / size.x / size.y);
}

uint reserve_pixels(uint count) { return reserve(QUEUE_PIXELS, count, QUEUE_ROW * SHADING_GROUP); }

// Lists those of two by two pixels whose bits are set, in a run: neighbours share their work.
void list_pixels(uint index, ivec3 corner, int bits) {
    for (int i = 0; i < 4; ++i) {
        ivec3 pixel = corner + ivec3(i & 1, i >> 1, 0);
        if ((bits >> i & 1) != 0) imageStore(object_pixels, list_texel(index++), uvec4(pixel.x | pixel.y << 15 | pixel.z << 30));
    }
}

bool listed_pixel(out ivec3 pixel) {
    uint index = work_index() * SHADING_GROUP + gl_LocalInvocationIndex;
    if (index >= heads[QUEUE_PIXELS].w) return false;
    pixel = ivec3(imageLoad(object_pixels, list_texel(index)).xxx >> uvec3(0, 15, 30)) & 0x7fff;
    return true;
}

// Glints count for less in a blend, so that an edge is smooth after the tone curve.
vec4 weighted(vec3 exposed, float share) { return vec4(exposed, 1.0) * share / (1.0 + luminance(exposed)); }
