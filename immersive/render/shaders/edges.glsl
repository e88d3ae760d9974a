// Anti-aliasing for the ground's skylines, where a lit rim stands against black.
//
// Where a crest passes between two pixels, it is found in the heights themselves, to a small part
// of a pixel. That needs no history, so nothing smears, and no more samples from the rasteriser.
#include "relief.glsl"
#include "seen.glsl"

layout(binding = TEXTURE_RADIANCE) uniform sampler2DArray radiances;

const float DEPTH_JUMP = 1.06;
const int CREST_STEPS = 10;

float triangle_height_m(vec2 offset_m, int level) {
    vec2 part;
    vec4 h = cell_heights_m(offset_m, level, part);
    return part.x > part.y ? h.w + part.x * (h.z - h.w) + part.y * (h.y - h.z)
                           : h.w + part.y * (h.x - h.w) + part.x * (h.y - h.x);
}

// The surface that ground_raster.comp.glsl draws.
float mesh_height_m(vec2 offset_m) {
    float range_m = focus_range_m(offset_m);
    int level = clamp(int(ceil(log2(range_m / (MORPH_END * base_spacing_m)))), finest_mesh_level, coarsest_level);
    float morph = min((range_m * levels[level].z - MORPH_START) / (MORPH_END - MORPH_START), 1.0);
    float own_m = triangle_height_m(offset_m, level);
    return morph > 0.0 && level < coarsest_level ? mix(own_m, triangle_height_m(offset_m, level + 1), morph) : own_m;
}

// How far the ground stands above a ray at `z_m`, over that distance.
float overlap(vec3 eye_m, vec3 ray, float z_m) {
    vec3 place_m = chart_from_point(eye_m + z_m * ray);
    return (mesh_height_m(place_m.xy) - place_m.z) / z_m;
}

// Where the crest lies, from the centre of `low` (0) to that of `high` (1). 0.5 if there is none.
float crest_between(ivec3 low, ivec3 high, float rise) {
    float near = ground_depth(low), far = ground_depth(high);
    if (near <= DEPTH_JUMP * far) return 0.5;
    vec3 eye_m = views[low.z].eye_m.xyz, ray = pixel_ray(low.z, vec2(low.xy) + 0.5);
    float from_m = near_m / near, span_m = min(near_m / max(far, 1e-20) - from_m, 0.6 * from_m);
    vec2 best = vec2(0.0);
    float step = 1.0 / CREST_STEPS;
    for (int i = 1; i <= CREST_STEPS + 6; ++i) {
        // Even steps, then three halvings on both sides of the best.
        if (i > CREST_STEPS && (i & 1) == 1) step *= 0.5;
        float u = i <= CREST_STEPS ? float(i) * step : abs(best.y + ((i & 1) == 1 ? step : -step));
        float height = overlap(eye_m, ray, from_m + span_m * u * u);
        if (height > best.x) best = vec2(height, u);
    }
    return best.y > 0.95 ? 0.5 : min(best.x / rise, 1.0);
}

vec3 smoothed_radiance(ivec3 pixel) {
    vec4 own = texelFetch(radiances, pixel, 0);
    if (SAMPLES == 1 || SMALL_BODY != 0 || own.a > 1.5) return own.rgb;
    // Skylines run across the screen's axis that is nearest to the vertical.
    vec3 ray = pixel_ray(pixel.z, vec2(pixel.xy) + 0.5);
    vec3 up = origin_up - ray * (dot(origin_up, ray) / dot(ray, ray));
    vec2 rises = vec2(dot(up, views[pixel.z].right.xyz), -dot(up, views[pixel.z].down.xyz)) * pixel_tangent(pixel.z);
    ivec3 upward = ivec3(sign(rises) * (abs(rises.x) > abs(rises.y) ? vec2(1, 0) : vec2(0, 1)), 0);
    float rise = largest(abs(rises)) / max(dot(up, origin_up), 0.05);

    vec4 sum = vec4(0.0);
    float rest = 1.0;
    for (int side = -1; side <= 1; side += 2) {
        ivec3 other = pixel + side * upward;
        if (off_target(other) || any(lessThan(other.xy, ivec2(0)))) continue;
        vec4 beyond = texelFetch(radiances, other, 0);
        if (beyond.a > 1.5 || abs(luminance(beyond.rgb - own.rgb)) < 0.004) continue;
        float crest = crest_between(side > 0 ? pixel : other, side > 0 ? other : pixel, rise);
        float share = max(float(side) * (0.5 - crest), 0.0);
        sum += vec4(beyond.rgb, 1.0) * share / (1.0 + luminance(beyond.rgb));
        rest -= share;
    }
    sum += vec4(own.rgb, 1.0) * rest / (1.0 + luminance(own.rgb));
    return sum.rgb / sum.a;
}
