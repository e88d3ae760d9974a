// Gives a slot to each wanted page that lacks a valid one. Unwanted pages stay until room runs out.
#include "pages.glsl"

layout(local_size_x = MAP_PAGES, local_size_y = MAP_PAGES) in;
layout(std430, binding = 0) writeonly buffer Counts { float counts[3]; };  // Wanted, drawn, refused.

shared uint taken[POOL_PAGES / 32];
shared uint free_slots[POOL_PAGES];
shared uint kept_count, missing_count, wanted_count, free_count, given_count;

ivec2 page;

int held_index(int map) { return page_index(map, (map_keys[map].xy + page) & (MAP_PAGES - 1)); }

ivec3 key_of(int map) { return ivec3(map_keys[map].xy + page, map_keys[map].z); }

void together() {
    memoryBarrier();
    barrier();
}

void main() {
    page = ivec2(gl_LocalInvocationID.xy);
    uint me = gl_LocalInvocationIndex;
    int maps = SUN_MAPS + lamp_count;  // A lamp that comes back has a new epoch.
    if (me < POOL_PAGES / 32) taken[me] = 0u;
    if (me < MAPS * MAP_PAGES) drawn_rows[me] = 0u;
    if (me == 0u) drawn_maps = kept_count = missing_count = wanted_count = free_count = given_count = 0u;
    together();

    for (int map = 0; map < maps; ++map) {
        int index = page_index(map, page);
        ivec4 entry = held[held_index(map)];
        int slot = entry.xyz == key_of(map) && stale[index] == 0u ? entry.w - 1 : -1;
        slots[index] = slot;
        if (slot >= 0) atomicAdd(kept_count, 1u);
        if (wanted[index] != 0u) atomicAdd(wanted_count, 1u);
        if (wanted[index] != 0u && slot < 0) atomicAdd(missing_count, 1u);
    }
    together();

    bool crowded = kept_count + missing_count > POOL_PAGES;
    for (int map = 0; map < maps; ++map) {
        int index = page_index(map, page);
        if (crowded && wanted[index] == 0u) slots[index] = -1;
        if (slots[index] >= 0) atomicOr(taken[slots[index] / 32], 1u << (slots[index] % 32));
    }
    together();

    for (uint slot = me; slot < POOL_PAGES; slot += MAP_PAGES * MAP_PAGES) {
        if ((taken[slot / 32u] >> (slot % 32u) & 1u) == 0u) free_slots[atomicAdd(free_count, 1u)] = slot;
    }
    together();

    // Coarse cascades go first: a lookup falls back on them if the pool runs out.
    for (int turn = 0; turn < maps; ++turn) {
        int map = maps - 1 - turn, index = page_index(map, page);
        if (wanted[index] != 0u && slots[index] < 0) {
            uint given = atomicAdd(given_count, 1u);
            if (given < free_count) {
                slots[index] = int(drawn_slots[given] = free_slots[given]);
                atomicOr(drawn_rows[map * MAP_PAGES + page.y], 1u << page.x);
                atomicOr(drawn_maps, 1u << map);
            }
        }
        held[held_index(map)] = ivec4(key_of(map), slots[index] + 1);
        wanted[index] = stale[index] = 0u;
    }
    together();

    if (me == 0u) {
        uint drawn = min(given_count, free_count);
        page_work = uvec4(PAGE_TEXELS / 32, PAGE_TEXELS / 8, drawn, 0u);
        counts = float[3](float(wanted_count), float(drawn), float(given_count - drawn));
    }
}
