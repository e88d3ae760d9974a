// Charge to digital numbers.
#include "detector.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray charges;
layout(binding = 0) writeonly uniform uimage2DArray dn_image;

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(pixel, textureSize(charges, 0)))) return;
    uint index = index_of(pixel);
    float charge_e = min(texelFetch(charges, pixel, 0).x, full_well_e);
    charge_e += dsnu_e * normals(draws(index, PATTERN).xy).y + read_noise_e * normals(draws(index, READOUT).xy).x;
    imageStore(dn_image, pixel, uvec4(clamp(floor(charge_e / gain_e_dn + bias_dn + 0.5), 0.0, top_dn)));
}
