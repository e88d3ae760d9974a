// Empties the queues and the ground's depth. On some cards glClear is many times slower than this.
#include "queues.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(std430, binding = 0) writeonly buffer Command { uvec4 patch_work; };
layout(binding = IMAGE_DEPTH) writeonly uniform uimage2DArray depth_image;

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (pixel.yz == ivec2(0) && pixel.x < QUEUES) heads[pixel.x] = uvec4(QUEUE_ROW, 0u, 1u, 0u);
    if (pixel == ivec3(0)) patch_work = uvec4((2 * PATCH_CELLS * PATCH_CELLS + BUNDLE - 1) / BUNDLE, 0u, 1u, 0u);
    imageStore(depth_image, pixel, uvec4(0u));
}
