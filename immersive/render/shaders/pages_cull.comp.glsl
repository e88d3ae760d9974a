// Queues the casters of the pages that are to be drawn.
#define QUEUE QUEUE_CAST
#define MESHES_EACH ((SUN_MAPS + MAX_LAMPS + MAP_LANES - 1) / MAP_LANES)
#include "mesh_queue.glsl"
#include "pages_casters.glsl"

void cull() {
    Caster caster;
    uint maps = drawn_maps & my_maps();
    if (maps == 0u || !find_caster(false, caster) || caster.gone) return;
    for (; maps != 0u; maps &= maps - 1u) {
        int map = findLSB(maps);
        Shadow shadow;
        if (!find_shadow(caster, map, shadow) || !draws_any(map, shadow.low_page, shadow.high_page)) continue;
        queue_mesh(caster.index, map, lod_within(caster.lod, 0.7 * shadow.texel_m / caster.scale));
    }
}

void main() {
    begin_meshes();
    cull();
    end_meshes();
}
