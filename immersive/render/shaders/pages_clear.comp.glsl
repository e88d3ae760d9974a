// Empties the pages that are about to be drawn.
#include "pages.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = IMAGE_PAGE_POOL) writeonly uniform uimage2DArray pool_image;

void main() {
    ivec2 corner = slot_corner(int(drawn_slots[gl_GlobalInvocationID.z]));
    imageStore(pool_image, ivec3(corner + ivec2(gl_GlobalInvocationID.xy), 0), uvec4(0u));
}
