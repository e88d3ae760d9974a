// Marks as stale the pages that a new or moved instance touches, or touched before it moved.
#include "pages_casters.glsl"

layout(local_size_x = 64) in;

void main() {
    Caster caster;
    if (!find_caster(true, caster)) return;
    for (uint maps = my_maps(); maps != 0u; maps &= maps - 1u) expire_shadow(caster, findLSB(maps));
}
