// Hides the pebbles that have been dug away or trodden in, and lowers the stones that have been
// trodden on. Their shadows are then drawn again.
#include "ground.glsl"
#include "pages_casters.glsl"

layout(local_size_x = 64) in;
layout(std430, binding = STORAGE_INSTANCES) buffer Sifted { Instance sifted[]; };

const float STONE_M = 0.25, SINK_M = 0.02;

void main() {
    Caster caster;
    if (!find_member(int(gl_GlobalInvocationID.x), false, caster.index)) return;
    Instance instance = instances[caster.index];
    mat4x3 pose = render_from_mesh(instance);
    if (!has_flag(instance, FLAG_ROCK) || longest_axis(pose) > STONE_M) return;
    vec2 offset_m = chart_from_point(pose[3]).xy;
    int done = soil_sign(offset_m, detail_at(offset_m).level);
    bool pebble = has_flag(instance, FLAG_PEBBLE), sunk = done >= (pebble ? SIGN_DUG : SIGN_FIRST_MARK);
    if (sunk == has_flag(instance, FLAG_SUNK)) return;

    find_caster(false, caster);
    caster.radius_m += SINK_M;
    caster.reach_m += SINK_M;
    for (int map = 0; map < SUN_MAPS + lamp_count; ++map) expire_shadow(caster, map);
    instance.traits ^= uint(pebble ? FLAG_SUNK | FLAG_SEEN | FLAG_CASTS : FLAG_SUNK);
    vec3 rise_m = (pebble ? 0.0 : sunk ? -SINK_M : SINK_M) * (origin_up * render_from_body);
    for (int row = 0; row < 3; ++row) instance.anchor_from_mesh[row].w += rise_m[row];
    sifted[caster.index] = instance;
}
