#version 450 core
// Copies layers of a picture bit for bit, into a view of the target that is not sRGB.

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0, r32ui) readonly uniform uimage2DArray source;
layout(binding = 1) writeonly uniform uimage2DArray target;
layout(location = 0) uniform int first_layer;

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    imageStore(target, texel, imageLoad(source, texel + ivec3(0, 0, first_layer)));
}
