// Has the shadows of what pebbles.comp.glsl changed drawn again.
#include "pages_casters.glsl"

layout(local_size_x = 64) in;
layout(std430, binding = STORAGE_INSTANCES) buffer Sifted { Instance sifted[]; };

void main() {
    Caster caster;
    if (!find_member(int(gl_GlobalInvocationID.x), false, caster.index)) return;
    uint stirred = uint(FLAG_ROCK | FLAG_GONE);
    if ((instances[caster.index].traits & stirred) != stirred) return;
    find_caster(false, caster);
    caster.radius_m += STONE_SINK_M;
    caster.reach_m += STONE_SINK_M;
    for (int map = 0; map < SUN_MAPS + lamp_count; ++map) expire_shadow(caster, map);
    sifted[caster.index].traits &= ~uint(FLAG_GONE);
}
