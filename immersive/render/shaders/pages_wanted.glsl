// Asks for the pages that a point's shadow lookups will read.
#include "clipmap.glsl"
#include "pages.glsl"

void want(int map, vec2 texel) {
    // A lookup reads two texels each way, from a point that is lifted off its surface.
    ivec4 pages = ivec4(clamp(texel.xyxy + vec4(-8, -8, 8, 8), 0.0, float(map_texels(map) - 1))) / PAGE_TEXELS;
    for (ivec2 page = pages.xy; page.y <= pages.w; page = page.x < pages.z ? page + ivec2(1, 0) : ivec2(pages.x, page.y + 1)) {
        if (wanted[page_index(map, page)] == 0u) wanted[page_index(map, page)] = 1u;
    }
}

void want_point(vec3 point_m) {
    int first = sun_map_for(point_m);
    for (int map = first; map <= last_sun_map(first); ++map) want(map, map_from_render(map, point_m).xy);
    for (int lamp = 0; lamp < lamp_count; ++lamp) {
        vec4 at = map_from_render(SUN_MAPS + lamp, point_m);
        if (lamp_irradiance_w_m2(lamp, point_m) > FAINTEST_W_M2) want(SUN_MAPS + lamp, at.xy / at.w);
    }
}
