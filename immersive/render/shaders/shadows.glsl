// The shadows of rocks and models.
//
// A caster d metres away blurs its edge over d times the Sun's radius. Each cascade is filtered
// over a few of its own texels, and counts only the casters whose penumbra is about that wide.
// The sum is sharp at contact and soft with distance, with no random sampling and so no noise.
#include "lighting.glsl"
#include "pages.glsl"

layout(binding = TEXTURE_PAGE_POOL) uniform usampler2DArray page_pool;

// In texels: the filter's radius, and that of the disc that blurs as much.
const float SOFT_TEXELS = 2.0;
const float PENUMBRA_TEXELS = 1.5;
const float SHARP_TEXELS = 1.3;

// Four by four texels from `low`, as four gathers.
void casters_at(int map, ivec2 low, out uvec4 casters[4]) {
    ivec2 within = low % PAGE_TEXELS;
    bool one_page = all(lessThanEqual(within, ivec2(PAGE_TEXELS - 4)));
    int slot = slots[page_index(map, low / PAGE_TEXELS)];
    const vec2 PER_TEXEL = 1.0 / (vec2(POOL_COLUMNS, POOL_PAGES / POOL_COLUMNS) * PAGE_TEXELS);
    for (int i = 0; i < 4; ++i) {
        ivec2 at = within + 2 * ivec2(i & 1, i >> 1);
        if (!one_page) {
            // A gather that would straddle two pages is moved into one of them.
            at = low + 2 * ivec2(i & 1, i >> 1);
            at += ivec2(equal(at % PAGE_TEXELS, ivec2(PAGE_TEXELS - 1))) * (2 * ivec2(i & 1, i >> 1) - 1);
            slot = slots[page_index(map, at / PAGE_TEXELS)];
            at %= PAGE_TEXELS;
        }
        casters[i] = slot < 0 ? uvec4(0u) : textureGather(page_pool, vec3(vec2(slot_corner(slot) + at + 1) * PER_TEXEL, 0.0));
    }
}

// How much nearer to the light casters are than a point, whose closeness is `own` when packed.
vec4 caster_distances_m(int map, uvec4 casters, uint own, float closeness) {
    if (map < SUN_MAPS) return vec4(max(casters, own) - own) * CLOSENESS_STEP_M;
    return LAMP_NEAR_M / closeness - LAMP_NEAR_M / max(uintBitsToFloat(casters), 1e-12);
}

// x: the share of a filter that casters in a band block; y: that with nearer ones too.
// A caster counts in full from `band_m.y` to `band_m.z`
// away, and not at all outside `band_m.x` to `band_m.w`. `lean_m` is added for each texel off centre.
vec2 blocked(int map, vec3 at, float radius, vec4 band_m, float lean_m) {
    ivec2 low = clamp(ivec2(floor(at.xy - 1.5)), 0, map_texels(map) - 5);
    uvec4 casters[4];
    casters_at(map, low, casters);
    uint own = pack_closeness(map, at.z);
    uvec4 nearest = max(max(casters[0], casters[1]), max(casters[2], casters[3]));
    uvec4 farthest = min(min(casters[0], casters[1]), min(casters[2], casters[3]));
    // Most filters lie wholly outside the band, or wholly inside it.
    if (largest(caster_distances_m(map, nearest, own, at.z)) <= band_m.x) return vec2(0.0);
    float least_m = -largest(-caster_distances_m(map, farthest, own, at.z));
    if (least_m >= band_m.w + 5.0 * lean_m) return vec2(0.0);
    if (least_m >= band_m.y + 5.0 * lean_m && band_m.z >= 1e6) return vec2(1.0);

    vec2 per_m = 1.0 / (band_m.yw - band_m.xz);
    vec4 sum = vec4(0.0), any_sum = vec4(0.0), total = vec4(1e-9);
    for (int i = 0; i < 4; ++i) {
        vec2 from = vec2(low + 2 * ivec2(i & 1, i >> 1)) + 0.5 - at.xy;
        vec4 x = from.x + vec4(0, 1, 1, 0), y = from.y + vec4(1, 1, 0, 0);
        vec4 weights = max(radius * radius - x * x - y * y, 0.0);
        weights *= weights;
        total += weights;
        vec4 away_m = caster_distances_m(map, casters[i], own, at.z) - lean_m * (abs(x) + abs(y));
        any_sum += weights * vec4(greaterThan(away_m, vec4(0.02 * band_m.y)));
        sum += weights * clamp(min((away_m - band_m.x) * per_m.x, (band_m.w - away_m) * per_m.y), 0.0, 1.0);
    }
    return min(vec2(dot(sum, vec4(1.0)), dot(any_sum, vec4(1.0))) / dot(total, vec4(1.0)), 1.0);
}

bool has_page(int map, vec3 point_m) {
    return slots[page_index(map, ivec2(map_from_render(map, point_m).xy) / PAGE_TEXELS)] >= 0;
}

// `normal` is that of a surface which is itself a caster, and zero for the ground, which is not.
float sun_past_objects(vec3 point_m, vec3 normal) {
    int first = sun_map_for(point_m);
    if (has_casters == 0 || first >= SUN_MAPS) return 1.0;
    int last = last_sun_map(first);
    while (first < last && !has_page(first, point_m)) ++first;

    float texel_m = 1.0 / sun_maps[first].z, own = dot(normal, normal);
    float cosine = max(dot(normal, sun_axes[2]), 0.2);
    point_m += 1.5 * texel_m * normal;
    float shadow = 0.0, overlapped = 0.0;
    int map = first;
    do {
        vec4 band_m = PENUMBRA_TEXELS / (sun_maps[map].z * sun_radius_rad) * vec4(0.5, 1.0, 1.0, 2.0);
        if (map == first) band_m.xy = texel_m * (own + vec2(0.0, 0.5));
        if (map == last) band_m.zw = vec2(1e6, 2e6);
        float lean_m = map == first ? 0.7 * own * texel_m * sqrt(1.0 - cosine * cosine) / cosine : 0.0;
        vec2 shares = blocked(map, map_from_render(map, point_m).xyz, map == first ? SHARP_TEXELS : SOFT_TEXELS, band_m, lean_m);
        shadow += shares.x;
        // A far caster hides a near one in the map, and its soft edge would let light into both.
        if (map > first) overlapped = max(overlapped, smoothstep(0.8, 1.0, shares.y) * smoothstep(0.0, 0.15, shares.x));
        if (max(shadow, overlapped) > 0.999) return 0.0;
    } while (++map <= last);
    return (1.0 - shadow) * (1.0 - overlapped);
}

float lamp_past_objects(int lamp, vec3 point_m, vec3 normal) {
    if (has_casters == 0) return 1.0;
    float texel_m = distance(point_m, lamps[lamp].position_m) / lamp_texels_per_tangent(lamp);
    vec4 at = map_from_render(SUN_MAPS + lamp, point_m + 2.0 * texel_m * normal);
    float own = dot(normal, normal);
    vec4 band_m = vec4(texel_m * (1.5 * own + vec2(0.2, 1.0)), 1e6, 2e6);
    return 1.0 - blocked(SUN_MAPS + lamp, at.xyz / at.w, SOFT_TEXELS, band_m, 1.5 * own * texel_m).x;
}

// For the debug view: a hue for each cascade, lines between pages, and white on those just drawn.
vec3 page_paint(vec3 point_m) {
    int map = sun_map_for(point_m);
    if (has_casters == 0 || map >= SUN_MAPS || !has_page(map, point_m)) return vec3(0.1);
    ivec2 texel = ivec2(map_from_render(map, point_m).xy), page = texel / PAGE_TEXELS;
    vec3 hue = 0.5 + 0.45 * cos(2.4 * float(map) + vec3(0.0, 2.1, 4.2));
    if (draws_any(map, page, page)) hue = mix(hue, vec3(1.0), 0.7);
    return any(lessThan(texel % PAGE_TEXELS, ivec2(2))) ? 0.1 * hue : hue;
}
