// Regolith finer than the clipmap: patterns at scales a factor of eight apart, fixed to the chart.
// Each corner of a triangular lattice shows the pattern at a random offset, so it never repeats.
#include "clipmap.glsl"
#include "grain_layers.glsl"
#include "hash.glsl"

layout(binding = TEXTURE_GRAIN) uniform sampler2DArray grains;

struct Grain {
    float sunlight;  // Factors with a mean of 1.
    float albedo;
    vec2 slope;
    float height_m;
};

const float FINEST_GRAIN_M = 1.0 / 4096.0;
const float CELL_TEXELS = 128.0;
// The first scales are soil at any range. The others stand in for relief until the clipmap has it.
const int SOIL_SCALES = 2;

vec4 grain_texel(vec2 uv, int layer, vec2 along, vec2 across) {
    if (ANISOTROPY > 1) return textureGrad(grains, vec3(uv, layer), along, across);
    // Software filters anisotropically too slowly, and makes do with a rounder footprint.
    float lod = 0.5 * mix(log2(dot(across, across)), log2(dot(along, along)), 0.4) + log2(GRAIN_TEXELS);
    return textureLod(grains, vec3(uv, layer), GRAIN_CORNERS == 1 ? round(lod) : lod);
}

// `along_m` and `across_m` span the pixel's footprint; `sun_sine` is the Sun's height over the slope.
// `origin` is in steps of `base_spacing_m`, and `spacing_m` is that of the ground's own relief.
Grain grain_on(ivec2 origin, vec2 offset_m, vec2 along_m, vec2 across_m, float sun_sine, float spacing_m, int plane) {
    Grain grain = Grain(1.0, 1.0, vec2(0.0), 0.0);
    float pixel_m = length(across_m);
    float rung = clamp(log2(max(sun_sine, 1e-3) / GRAIN_TANGENTS.x) / log2(2.5), 0.0, 3.0);
    vec4 rungs = max(1.0 - abs(rung - vec4(0, 1, 2, 3)), 0.0);
    int first = max(int(ceil(log2(pixel_m / (8.0 * FINEST_GRAIN_M)) / 3.0)), 0);
    for (int scale = first; scale < min(first + GRAIN_SCALES, 8); ++scale) {
        float texel_m = FINEST_GRAIN_M * exp2(3.0 * float(scale));
        float strength = smoothfall(8.0, 4.0, pixel_m / texel_m);
        if (scale >= SOIL_SCALES) strength *= smoothstep(0.6, 2.0, spacing_m / texel_m);
        if (strength == 0.0) continue;
        int pattern = scale < SOIL_SCALES ? PATTERN_SOIL : PATTERN_PITTED;

        // Whole cells are counted in integers: a float could not place a grain 100 km out.
        int shift = int(round(log2(CELL_TEXELS * texel_m / base_spacing_m)));
        ivec2 origin_cell = origin >> shift;
        vec2 at = (vec2(origin - (origin_cell << shift)) * base_spacing_m + offset_m) / (CELL_TEXELS * texel_m);
        vec2 whole = floor(at), part = at - whole;
        vec2 side = part.x > part.y ? vec2(1, 0) : vec2(0, 1);
        vec3 weights = vec3(1.0 - largest(part), abs(part.x - part.y), min(part.x, part.y));
        weights *= weights * weights;
        weights *= inversesqrt(dot(weights, weights));  // Keeps the contrast of a blend.

        float per_m = 1.0 / (GRAIN_TEXELS * texel_m);
        int top = findMSB(GRAIN_TEXELS);
        float mean = dot(rungs, texelFetch(grains, ivec3(0, 0, light_layer(pattern, plane)), top));
        vec4 mean_shape = texelFetch(grains, ivec3(0, 0, shape_layer(pattern)), top), shape = vec4(0.0);
        float light = 0.0;
        for (int n = 0; n < GRAIN_CORNERS; ++n) {
            int i = GRAIN_CORNERS == 3 ? n : weights.x >= largest(weights.yz) ? 0 : weights.y > weights.z ? 1 : 2;
            float weight = GRAIN_CORNERS == 3 ? weights[i] : 1.0;
            if (weight > 0.03) {
                vec2 corner = i == 1 ? side : vec2(0.5 * i);
                vec2 uv = random4(ivec3(origin_cell + ivec2(whole + corner), scale + GRAIN_SEED + 1000003 * plane)).xy
                    + (part - corner) * (CELL_TEXELS / GRAIN_TEXELS);
                light += weight * (dot(rungs, grain_texel(uv, light_layer(pattern, plane), along_m * per_m, across_m * per_m)) - mean);
                shape += weight * (grain_texel(uv, shape_layer(pattern), along_m * per_m, across_m * per_m) - mean_shape);
            }
        }
        // Magnified, a pattern's shadows would be blots. The next finer one takes over.
        float contrast = strength * mix(0.55, 0.85, smoothstep(0.15, 0.6, pixel_m / texel_m));
        grain.sunlight *= max(1.0 + contrast * light / mean, 0.02);
        grain.albedo *= 1.0 + strength * shape.z;
        grain.slope += strength * shape.xy;
        grain.height_m += strength * texel_m * shape.w;
    }
    return grain;
}

Grain grain_at(vec2 offset_m, vec2 along_m, vec2 across_m, float sun_sine) {
    return grain_on(origin_texel, offset_m, along_m, across_m, sun_sine, 1.4 * focus_range_m(offset_m) / REACH_TEXELS, 0);
}
