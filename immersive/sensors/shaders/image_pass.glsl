// A pass that works out each texel of one image.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly uniform image2DArray result_image;

vec4 result_at(ivec3 texel);

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    if (all(lessThan(texel, imageSize(result_image)))) imageStore(result_image, texel, result_at(texel));
}
