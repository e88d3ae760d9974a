// Lists the tiles whose bounce light the views' pixels read, and which have none yet.
#include "ground.glsl"
#include "probes.glsl"
#include "seen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(std430, binding = 0) writeonly buffer Tiles { ivec4 tiles[]; };
layout(std430, binding = 1) buffer Gathered {
    uvec4 command;  // z counts the tiles.
    uint gathered[];
};

const int TILES = LEVEL_TEXELS / TILE_TEXELS;

// The probes round a place may lie in four tiles.
void list(vec2 offset_m, int level) {
    vec2 at = vec2((origin_texel >> level) - windows[level].xy) + offset_m * levels[level].z;
    ivec2 low = clamp(ivec2((at - PROBE_TEXELS) / TILE_TEXELS), 0, TILES - 1);
    ivec2 high = clamp(ivec2((at + PROBE_TEXELS + 1.0) / TILE_TEXELS), 0, TILES - 1);
    for (int y = low.y; y <= high.y; ++y) {
        for (int x = low.x; x <= high.x; ++x) {
            int index = (level * TILES + y) * TILES + x;
            if (gathered[index] == 0u && atomicExchange(gathered[index], 1u) == 0u) {
                tiles[atomicAdd(command.z, 1u)] = ivec4(windows[level].xy / TILE_TEXELS + ivec2(x, y), level, 0);
            }
        }
    }
}

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    float depth = off_target(pixel) ? 0.0 : nearest_depth(pixel);
    if (depth == 0.0) return;
    vec3 place_m = chart_from_point(views[pixel.z].eye_m.xyz + pixel_ray(pixel.z, vec2(pixel.xy) + 0.5) * (near_m / depth));
    int level = detail_at(place_m.xy).level;
    // An object takes its light from coarser levels the higher it is.
    int last = depth > ground_depth(pixel) ? coarsest_level : min(level + 1, coarsest_level);
    for (; level <= last; ++level) list(place_m.xy, level);
}
