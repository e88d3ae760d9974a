// Spreads each cell's excess of light over its neighbours.
#include "common.glsl"
#include "vision_settings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly uniform image2DArray bloom_image;
layout(binding = TEXTURE_INPUT_0) uniform usampler2DArray cells;  // From bloom_gather.comp.glsl.

const int REACH = 3;
const float SCATTERED = 0.025;

void main() {
    ivec3 cell = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(cell.xy, bloom_size))) return;
    ivec2 low = max(cell.xy - REACH, 0), high = min(cell.xy + REACH, bloom_size - 1);
    const float RADIUS_SQUARED = (REACH + 0.5) * (REACH + 0.5);
    vec3 sum = vec3(0.0);
    for (int y = low.y; y <= high.y; ++y) {
        for (int x = low.x; x <= high.x; ++x) {
            uvec4 other = texelFetch(cells, ivec3(x, y, cell.z), 0);
            vec3 excess = vec3(unpackHalf2x16(other.x), unpackHalf2x16(other.y).x);
            vec2 away = uintBitsToFloat(other.zw) - vec2(cell.xy) - 0.5;
            float inside = max(1.0 - dot(away, away) / RADIUS_SQUARED, 0.0);
            sum += excess * square(square(inside));
        }
    }
    // The kernel's integral is a fifth of its disc.
    imageStore(bloom_image, cell, vec4(sum * SCATTERED * 5.0 / (PI * RADIUS_SQUARED), 0.0));
}
