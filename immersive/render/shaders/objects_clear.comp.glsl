// Empties the objects' depth. Most of it is empty already, and reading is quicker than writing.
#include "object_depths.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = IMAGE_OBJECT_DEPTH) writeonly uniform uimage2DArray object_depth_image;

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (sample_depth_bits(pixel) == uvec4(0u)) return;
    for (int s = 0; s < SAMPLES; ++s) imageStore(object_depth_image, sample_texel(pixel, s), uvec4(0u));
}
