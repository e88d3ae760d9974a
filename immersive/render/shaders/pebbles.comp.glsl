// Hides the pebbles that have been dug away or trodden in, and has their shadows drawn again.
#include "ground.glsl"
#include "pages_casters.glsl"

layout(local_size_x = 64) in;
layout(std430, binding = STORAGE_INSTANCES) buffer Sifted { Instance sifted[]; };

const uint SHOWN = FLAG_SEEN | FLAG_CASTS;

void main() {
    Caster caster;
    if (!find_member(int(gl_GlobalInvocationID.x), false, caster.index)) return;
    Instance instance = instances[caster.index];
    if (!has_flag(instance, FLAG_PEBBLE)) return;
    vec2 offset_m = chart_from_point(render_from_mesh(instance)[3]).xy;
    bool hidden = soil_sign(offset_m, detail_at(offset_m).level) != 0;
    if (hidden != has_flag(instance, FLAG_SEEN)) return;

    find_caster(false, caster);
    for (int map = 0; map < SUN_MAPS + lamp_count; ++map) expire_shadow(caster, map);
    sifted[caster.index].traits = instance.traits ^ SHOWN;
}
