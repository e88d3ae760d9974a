// Empties a veil.
#include "veil.glsl"

void visit(ivec3 pixel) {
    for (int layer = 0; layer < 2; ++layer) imageStore(veil_image, ivec3(pixel.xy, 2 * pixel.z + layer), uvec4(0u));
}

#include "veil_pixels.glsl"
