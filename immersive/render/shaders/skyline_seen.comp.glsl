// Lists the blocks of the clipmap whose skylines the views' pixels read, for skyline.comp.glsl.
#include "ground.glsl"
#include "seen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(std430, binding = 0) writeonly buffer Blocks { ivec4 blocks[]; };
layout(std430, binding = 1) buffer Seen {
    uvec4 command;  // z counts the blocks.
    uint listed[];
};

const int BLOCKS = LEVEL_TEXELS / SOIL_BLOCK_TEXELS;

void list(vec2 offset_m, int level) {
    ivec2 texel = (origin_texel >> level) - windows[level].xy + ivec2(floor(offset_m * levels[level].z + 0.5));
    if (windows[level].z == 0 || any(greaterThanEqual(uvec2(texel), uvec2(LEVEL_TEXELS)))) return;
    ivec2 block = texel / SOIL_BLOCK_TEXELS;
    int index = (level * BLOCKS + block.y) * BLOCKS + block.x;
    if (listed[index] != 0u || atomicExchange(listed[index], 1u) != 0u) return;
    uint place = atomicAdd(command.z, 1u);
    if (place < MOST_SEEN) {
        blocks[place] = ivec4(windows[level].xy / SOIL_BLOCK_TEXELS + block, level, 0);
    } else {
        atomicMin(command.z, MOST_SEEN);
    }
}

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    float depth = off_target(pixel) ? 0.0 : nearest_depth(pixel);
    if (depth == 0.0) return;
    vec3 point_m = views[pixel.z].eye_m.xyz + pixel_ray(pixel.z, vec2(pixel.xy) + 0.5) * (near_m / depth);
    vec2 offset_m = chart_from_point(point_m).xy;
    Detail detail = detail_at(offset_m);
    list(offset_m, detail.level);
    if (detail.fade > 0.0) list(offset_m, detail.level + 1);
}
