// A coarse copy of the light that is too bright to show. Each cell keeps where in it that light is
// centred, so that a glint's halo slides with it and does not jump from cell to cell.
#include "common.glsl"
#include "views.glsl"
#include "vision_settings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = TEXTURE_RADIANCE) uniform sampler2DArray radiances;
// The light as three half floats, and then its centre in cells.
layout(binding = 0) writeonly uniform uimage2DArray cell_image;

// In units of the exposure. The Sun and lamps go far beyond the limit, but have their own glare.
const float BLOOM_FROM = 1.0, BLOOM_LIMIT = 40.0;

void main() {
    ivec3 cell = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(cell.xy, bloom_size))) return;
    ivec2 first = cell.xy * cell_px, last = ivec2(target_px) - 1;
    vec3 excess = vec3(0.0), moments = vec3(0.0);
    for (int y = 0; y < cell_px; ++y) {
        for (int x = 0; x < cell_px; ++x) {
            vec3 exposed = texelFetch(radiances, ivec3(min(first + ivec2(x, y), last), cell.z), 0).rgb * remaining_gain;
            float peak = max(exposed.r, largest(exposed.gb)), over = clamp(peak - BLOOM_FROM, 0.0, BLOOM_LIMIT);
            if (over > 0.0) {
                excess += exposed * (over / peak);
                moments += over * vec3(x, y, 1.0);
            }
        }
    }
    vec2 at = vec2(cell.xy) + (moments.xy / max(moments.z, 1e-9) + 0.5) / float(cell_px);
    excess /= float(cell_px * cell_px);
    imageStore(cell_image, cell, uvec4(packHalf2x16(excess.rg), packHalf2x16(excess.bb), floatBitsToUint(at)));
}
