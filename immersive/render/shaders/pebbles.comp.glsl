// Hides the pebbles that have been dug away or trodden in, and lowers the stones that have been
// trodden on. It flags them as gone until pebble_shadows.comp.glsl runs, later in the frame.
#include "ground.glsl"
#include "objects.glsl"

layout(local_size_x = 64) in;
layout(std430, binding = STORAGE_INSTANCES) buffer Sifted { Instance sifted[]; };

const float STONE_M = 0.25;

void main() {
    uint index;
    if (!find_member(int(gl_GlobalInvocationID.x), false, index)) return;
    Instance instance = instances[index];
    mat4x3 pose = render_from_mesh(instance);
    if (!has_flag(instance, FLAG_ROCK) || longest_axis(pose) > STONE_M) return;
    vec2 offset_m = chart_from_point(pose[3]).xy;
    int done = soil_sign(offset_m, detail_at(offset_m).level);
    bool pebble = has_flag(instance, FLAG_PEBBLE), sunk = done >= (pebble ? SIGN_DUG : SIGN_FIRST_MARK);
    if (sunk == has_flag(instance, FLAG_SUNK)) return;

    instance.traits ^= uint(pebble ? FLAG_SUNK | FLAG_SEEN | FLAG_CASTS : FLAG_SUNK);
    instance.traits |= uint(FLAG_GONE);
    vec3 rise_m = (pebble ? 0.0 : sunk ? -STONE_SINK_M : STONE_SINK_M) * (origin_up * render_from_body);
    for (int row = 0; row < 3; ++row) instance.anchor_from_mesh[row].w += rise_m[row];
    sifted[index] = instance;
}
