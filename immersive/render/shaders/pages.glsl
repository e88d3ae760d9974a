// Virtual shadow maps: SUN_MAPS nested cascades, then one map a lamp. Each is a window of
// MAP_PAGES x MAP_PAGES pages, of which only those that a pixel needs have a slot in the pool.
// A texel holds the closeness to the light of the caster that is nearest to it; 0 is none.
#include "clipmap.glsl"
#include "lamps.glsl"

const int MAPS = SUN_MAPS + MAX_LAMPS;
const int PAGES = MAPS * MAP_PAGES * MAP_PAGES;

layout(std140, binding = BLOCK_SHADOWS) uniform Shadows {
    mat3 sun_axes;  // Across, up, and toward the Sun.
    int origin_closeness;
    int has_casters;
    int shows_pages;
    vec4 sun_maps[SUN_MAPS];  // xy: the origin, in the window's texels; z: texels per metre.
    ivec4 map_keys[MAPS];     // xy: the window's first page on the body's lattice; z: its epoch.
};

layout(std430, binding = STORAGE_PAGES) buffer Pages {
    uvec4 page_work;      // An indirect dispatch over the pages to draw.
    uint drawn_maps;      // A bit for each map that has any.
    uint drawn_rows[MAPS * MAP_PAGES];
    uint drawn_slots[POOL_PAGES];
    // By place in this frame's windows:
    uint wanted[PAGES];
    uint stale[PAGES];
    int slots[PAGES];     // -1 if the page has none.
    // Wrapped round each window, so that a page stays put as the window moves: key, then slot + 1.
    ivec4 held[PAGES];
};

const float CLOSENESS_STEP_M = CASCADE_SCALE / 16384.0;
const float LAMP_NEAR_M = 0.02;
const int LAMP_TEXELS = 12 * PAGE_TEXELS;

int page_index(int map, ivec2 page) { return (map * MAP_PAGES + page.y) * MAP_PAGES + page.x; }

ivec2 slot_corner(int slot) { return ivec2(slot % POOL_COLUMNS, slot / POOL_COLUMNS) * PAGE_TEXELS; }

int map_texels(int map) { return map < SUN_MAPS ? MAP_PAGES * PAGE_TEXELS : LAMP_TEXELS; }

float lamp_texels_per_tangent(int lamp) { return 0.5 * LAMP_TEXELS / tan(lamps[lamp].half_field_rad); }

// x, y in texels and closeness, all times w; then w.
vec4 map_from_render(int map, vec3 point_m) {
    if (map < SUN_MAPS) {
        vec3 lit_m = point_m * sun_axes;
        return vec4(sun_maps[map].xy + lit_m.xy * sun_maps[map].z, lit_m.z, 1.0);
    }
    vec3 local_m = lamp_from_render(map - SUN_MAPS, point_m);
    vec2 across = local_m.xy * lamp_texels_per_tangent(map - SUN_MAPS) + 0.5 * LAMP_TEXELS * local_m.z;
    return vec4(across, LAMP_NEAR_M, local_m.z);
}

uint pack_closeness(int map, float closeness) {
    if (map >= SUN_MAPS) return floatBitsToUint(closeness);
    return uint(origin_closeness + int(round(clamp(closeness / CLOSENESS_STEP_M, -5e8, 5e8))));
}

// The finest cascade that holds a point well inside it and is no finer than its pixel.
// It depends on range alone, so that turning the head changes nothing.
int sun_map_for(vec3 point_m) {
    float texels = max(length(point_m), cascades_from_m) * sun_maps[0].z;
    return int(ceil(log2(max(texels / ((MAP_PAGES / 2 - 1.5) * PAGE_TEXELS), 1.0))));
}

// The last cascade that a lookup from `first` reads. Coarser ones hold wider penumbrae.
int last_sun_map(int first) { return min(max(first + min(SOFT_MAPS, 1), min(first + SOFT_MAPS, WIDEST_MAP)), SUN_MAPS - 1); }

uint columns_mask(int low, int high) { return (0xffffffffu >> (31 - high + low)) << low; }

bool draws_any(int map, ivec2 low_page, ivec2 high_page) {
    uint rows = 0u;
    for (int y = low_page.y; y <= high_page.y; ++y) rows |= drawn_rows[map * MAP_PAGES + y];
    return (rows & columns_mask(low_page.x, high_page.x)) != 0u;
}
