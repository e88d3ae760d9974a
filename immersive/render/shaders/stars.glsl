// The stars, in W/m²/sr. stars.py sorts them into the cells of a cube.
#include "lighting.glsl"
#include "views.glsl"

struct Star {
    vec3 toward_j2000;
    vec3 irradiance_w_m2;
};

layout(std430, binding = STORAGE_STARS) readonly buffer Stars {
    uint first_stars[STAR_CELLS * STAR_CELLS * STAR_CELLS + 4];
    Star stars[];
};

// A quadratic B-spline: its samples sum to 1 wherever a star falls, so that none twinkles.
vec2 star_spread(vec2 apart_px) {
    vec2 outer = max(1.5 - abs(apart_px), 0.0), inner = max(0.5 - abs(apart_px), 0.0);
    return 0.5 * outer * outer - 1.5 * inner * inner;
}

// `faintest_w_m2_sr` is the least radiance that matters.
vec3 star_radiance(int view, vec2 at_px, float faintest_w_m2_sr) {
    vec3 ray = pixel_ray(view, at_px);
    vec2 pixel_size = (views[view].tangents.yw - views[view].tangents.xz) / target_px;
    float stretch = length(ray), per_sr = stretch * stretch * stretch / (pixel_size.x * pixel_size.y);
    if (render_from_j2000[0] == vec3(0.0) || 0.5 * SIRIUS_W_M2 * per_sr < faintest_w_m2_sr) return vec3(0.0);

    mat3 axes = transpose(render_from_j2000) * mat3(views[view].right.xyz, -views[view].down.xyz, views[view].forward.xyz);
    vec2 tangents = pixel_tangents(view, at_px);
    vec3 direction = ray * render_from_j2000 / stretch;
    // In a picture of a few dozen pixels, stars lose the edge of their spread.
    float reach = min(1.5 * length(pixel_size) / stretch, 0.1);
    ivec3 low = max(ivec3((direction - reach + 1.0) * (0.5 * STAR_CELLS)), 0);
    ivec3 high = min(ivec3((direction + reach + 1.0) * (0.5 * STAR_CELLS)), STAR_CELLS - 1);
    vec3 sum = vec3(0.0);
    for (int z = low.z; z <= high.z; ++z) {
        for (int y = low.y; y <= high.y; ++y) {
            int row = (z * STAR_CELLS + y) * STAR_CELLS;
            for (uint i = first_stars[row + low.x], end = first_stars[row + high.x + 1]; i < end; ++i) {
                vec3 seen = stars[i].toward_j2000 * axes;
                vec2 spread = star_spread((seen.xy / max(seen.z, 1e-3) - tangents) / pixel_size);
                if (spread.x * spread.y > 0.0) sum += stars[i].irradiance_w_m2 * spread.x * spread.y;
            }
        }
    }
    return sum * per_sr;
}
