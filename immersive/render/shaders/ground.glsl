// The ground at a place: its normal, brightness and skyline, blended between two levels.
#include "clipmap.glsl"
#include "lighting.glsl"
#include "skyline_texel.glsl"

layout(binding = TEXTURE_NORMALS) uniform sampler2DArray normals;
layout(binding = TEXTURE_SKYLINE) uniform sampler2DArray skylines;
layout(binding = TEXTURE_DRAPE) uniform sampler2DArray drapes;

// The outer part of a level's reach, where it fades into its parent.
const float FADE_START = 0.7;

struct Detail {
    int level;
    float fade;
};

struct Ground {
    vec3 normal;  // In the level axes.
    float brightness;
    float skyline_rad;
    float skyline_m;  // How far away it is.
};

Detail detail_at(vec2 offset_m) {
    float range_m = focus_range_m(offset_m);
    int level = int(ceil(log2(max(range_m / (REACH_TEXELS * base_spacing_m), 1.0))));
    level = clamp(level, finest_level, coarsest_level);
    // A level reaches less far while its streaming lags.
    while (LAGGING != 0 && level < coarsest_level && range_m > levels[level].w) ++level;
    float fade = level < coarsest_level ? smoothstep(FADE_START, 1.0, range_m / levels[level].w) : 0.0;
    return Detail(level, fade);
}

vec3 level_uv(vec2 offset_m, int level) {
    return vec3((levels[level].xy + offset_m * levels[level].z) / LEVEL_TEXELS, level);
}

// Any texture that lies over the levels' windows.
vec4 levels_at(sampler2DArray texels, vec2 offset_m, Detail detail) {
    vec4 own = textureLod(texels, level_uv(offset_m, detail.level), 0.0);
    return detail.fade > 0.0 ? mix(own, textureLod(texels, level_uv(offset_m, detail.level + 1), 0.0), detail.fade) : own;
}

// The factor that albedo and colour maps put on the reflectance.
vec3 drape_at(vec2 offset_m, Detail detail) {
    if (DRAPED == 0) return vec3(1.0);
    vec3 roots = levels_at(drapes, offset_m, detail).rgb;
    return MAX_TINT * roots * roots;
}

Ground ground_at(vec2 offset_m, Detail detail) {
    vec4 texels = levels_at(normals, offset_m, detail), skyline = levels_at(skylines, offset_m, detail);
    vec2 lean = 2.0 * texels.xy - 1.0;
    vec3 normal = vec3(lean, sqrt(max(1.0 - dot(lean, lean), 1e-6)));
    return Ground(normal, 2.0 * texels.z, unpack_elevation_rad(skyline.x), unpack_distance_m(skyline.y));
}

// What has been done to the soil at the nearest texel: a SIGN of soil_marks.py.
int soil_sign(vec2 offset_m, int level) {
    ivec2 texel = ivec2(floor(levels[level].xy + offset_m * levels[level].z)) & (LEVEL_TEXELS - 1);
    return int(texelFetch(normals, ivec3(texel, level), 0).w * 65535.0 + 0.5);
}

mat3 axes_at(vec2 offset_m) {
    return level_axes(up_at(origin_p + offset_m / (2.0 * body_radius_m)));
}

float sun_visible(float sun_elevation_rad, float skyline_rad) {
    return disc_visible((sun_elevation_rad - skyline_rad) / sun_radius_rad);
}
