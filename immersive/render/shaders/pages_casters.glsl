// Which pages an instance may shadow. An invocation takes one instance, in every few maps.
#include "objects.glsl"
#include "pages.glsl"

struct Caster {
    uint index;
    uint lod;
    bool gone;
    vec3 centre_m;
    vec2 reach_m;  // Across the Sun's light.
    float radius_m;
    float scale;
};

struct Shadow {
    ivec2 low_page, high_page;
    float texel_m;
};

uint my_maps() {
    uint every = 0u;
    for (uint map = gl_GlobalInvocationID.z; map < SUN_MAPS + lamp_count; map += gl_NumWorkGroups.z) every |= 1u << map;
    return every;
}

bool find_caster(bool only_new, out Caster caster) {
    if (!find_member(int(gl_GlobalInvocationID.x), only_new, caster.index)) return false;
    Instance instance = instances[caster.index];
    mat4x3 pose = render_from_mesh(instance);
    vec3 half_m = 1.02 * lods[instance.lod].half_m;
    mat3 edges = transpose(sun_axes) * mat3(pose);
    caster.lod = instance.lod;
    caster.gone = has_flag(instance, FLAG_GONE);
    caster.centre_m = pose * vec4(lods[instance.lod].centre_m, 1.0);
    caster.reach_m = abs(edges[0].xy) * half_m.x + abs(edges[1].xy) * half_m.y + abs(edges[2].xy) * half_m.z;
    caster.scale = longest_axis(pose);
    caster.radius_m = caster.scale * length(half_m);
    return has_flag(instance, FLAG_CASTS | FLAG_GONE);
}

bool find_shadow(Caster caster, int map, out Shadow shadow) {
    vec4 centre = map_from_render(map, caster.centre_m), box;
    float radius_m = caster.radius_m;
    if (map < SUN_MAPS) {
        shadow.texel_m = 1.0 / sun_maps[map].z;
        // A small body's far side would fill every page, and lies behind all that reads this map.
        if (SMALL_BODY != 0 && centre.z + radius_m < -float(map_texels(map)) * shadow.texel_m) return false;
        box = centre.xyxy + vec4(-caster.reach_m, caster.reach_m) * sun_maps[map].z;
    } else {
        if (centre.w < -radius_m) return false;
        float per_tangent = lamp_texels_per_tangent(map - SUN_MAPS);
        vec2 across_m = lamp_from_render(map - SUN_MAPS, caster.centre_m).xy;
        vec2 z_m = max(centre.w + vec2(-radius_m, radius_m), LAMP_NEAR_M);
        vec4 sides_m = across_m.xyxy + radius_m * vec4(-1, -1, 1, 1);
        box = vec4(min(sides_m.xy / z_m.x, sides_m.xy / z_m.y), max(sides_m.zw / z_m.x, sides_m.zw / z_m.y));
        box = box * per_tangent + 0.5 * LAMP_TEXELS;
        shadow.texel_m = max(z_m.x, 0.25 * radius_m) / per_tangent;
    }
    float end = float(map_texels(map));
    ivec4 pages = ivec4(clamp(box, 0.0, end - 1.0)) / PAGE_TEXELS;
    shadow.low_page = pages.xy;
    shadow.high_page = pages.zw;
    return radius_m > 0.7 * shadow.texel_m && all(lessThan(box.xy, vec2(end))) && all(greaterThan(box.zw, vec2(0.0)));
}

void expire_shadow(Caster caster, int map) {
    Shadow shadow;
    if (!find_shadow(caster, map, shadow)) return;
    for (int y = shadow.low_page.y; y <= shadow.high_page.y; ++y) {
        for (int x = shadow.low_page.x; x <= shadow.high_page.x; ++x) stale[page_index(map, ivec2(x, y))] = 1u;
    }
}
