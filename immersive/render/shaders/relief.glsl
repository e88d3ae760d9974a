// The ground's height at any place, and what it hides from points on or above it.
#include "ground.glsl"

// x: (0, 1); y: (1, 1); z: (1, 0); w: (0, 0), above the origin's height.
vec4 cell_heights_m(vec2 offset_m, int level, out vec2 part) {
    vec2 at = levels[level].xy - 0.5 + offset_m * levels[level].z, whole = floor(at);
    part = at - whole;
    return vec4(textureGather(heights, vec3((whole + 1.0) / LEVEL_TEXELS, level)) - origin_height) * HEIGHT_STEP_M;
}

float height_m(vec2 offset_m, int level) {
    vec2 part;
    vec4 corners_m = cell_heights_m(offset_m, level, part);
    vec2 rows_m = mix(corners_m.wx, corners_m.zy, part.x);
    return mix(rows_m.x, rows_m.y, part.y);
}

float fine_height_m(vec2 offset_m, Detail detail) {
    float own_m = height_m(offset_m, detail.level);
    return detail.fade > 0.0 ? mix(own_m, height_m(offset_m, detail.level + 1), detail.fade) : own_m;
}

// Where a point of the mesh takes its shadows from. The mesh is coarser than the heights, and under
// a 1° Sun a millimetre moves a shadow by 6 cm. Pages with no penumbrae are too coarse to tell.
vec3 receiver_m(vec3 point_m) {
    if (SOFT_MAPS == 0 || SMALL_BODY != 0) return point_m;
    vec3 place_m = chart_from_point(point_m);
    return point_m + axes_at(place_m.xy)[2] * (fine_height_m(place_m.xy, detail_at(place_m.xy)) - place_m.z);
}

// The angle by which a ray clears the ground `t_m` along it. `slack` forgives that many texels.
float clearance_rad(vec3 point_m, vec3 toward, float t_m, float slack) {
    vec3 place_m = chart_from_point(point_m + t_m * toward);
    int level = detail_at(place_m.xy).level;
    if (focus_range_m(place_m.xy) > levels[level].w) return 1.0;
    return (place_m.z - height_m(place_m.xy, level) + slack / levels[level].z) / t_m;
}

// Steps grow evenly in ratio, or for a light at `to_m` are finest at both ends. The last four
// close in on the highest ground.
float least_clearance_rad(vec3 point_m, vec3 toward, float from_m, float to_m, bool ends_at_light, float slack) {
    float least = 1.0, best = 0.5, step = 1.0 / MARCH_STEPS;
    for (int i = 0; i < MARCH_STEPS + 4; ++i) {
        if (i >= MARCH_STEPS && (i & 1) == 0) step *= 0.5;
        float u = i < MARCH_STEPS ? float(i) * step : clamp(best + ((i & 1) == 0 ? step : -step), 0.0, 0.98);
        float t_m = ends_at_light ? mix(from_m, to_m, smoothstep(0.0, 1.0, u)) : from_m * pow(to_m / from_m, u);
        float clearance = clearance_rad(point_m, toward, t_m, slack);
        if (clearance < least) {
            least = clearance;
            best = u;
        }
    }
    return least;
}

// Whether a point is so high that the body is a sphere to it, and the clipmap may not lie beneath.
bool in_orbit(vec3 point_m) { return distance(point_m, body_centre_m) > 1.015 * body_radius_m; }

// How much of the Sun a point above the ground sees past the terrain. The skylines of the ground
// beneath it say where the crests are; those, and the ground near by, are measured from the point.
float sun_past_ground(vec3 point_m) {
    if (SMALL_BODY != 0) return 1.0;  // Its ground is among the casters.
    if (in_orbit(point_m)) {
        vec3 inward_m = body_centre_m - point_m;
        float apart_rad = 2.0 * exact_asin(0.5 * distance(normalize(inward_m), sun_direction));
        return disc_visible((apart_rad - exact_asin(body_radius_m / length(inward_m))) / sun_radius_rad);
    }
    vec3 place_m = chart_from_point(point_m);
    Detail detail = detail_at(place_m.xy);
    float elevation_rad = exact_asin(dot(sun_direction, axes_at(place_m.xy)[2]));
    float at_feet_rad = elevation_rad - ground_at(place_m.xy, detail).skyline_rad;
    float above_m = max(place_m.z - fine_height_m(place_m.xy, detail), 1e-4);
    if (at_feet_rad > sun_radius_rad) return 1.0;

    float spacing_m = 1.0 / levels[detail.level].z, from_m = max(2.0 * above_m, spacing_m);
    float least = least_clearance_rad(point_m, sun_direction, from_m, 200.0 * from_m, false, 0.0);
    for (int level = detail.level; level <= min(detail.level + 12, coarsest_level); level += 3) {
        ivec2 texel = ivec2(floor(levels[level].xy + place_m.xy * levels[level].z)) & (LEVEL_TEXELS - 1);
        vec4 skyline = texelFetch(skylines, ivec3(texel, level), 0);
        for (int i = 1; i <= 2; ++i) {
            least = min(least, clearance_rad(point_m, sun_direction, unpack_distance_m(skyline[i]), 0.0));
        }
    }
    // At the ground itself the two must agree, or a rock would not meet its own shadow.
    least = mix(at_feet_rad, max(least, at_feet_rad), smoothstep(0.0, 0.5 * spacing_m, above_m));
    return disc_visible(least / sun_radius_rad);
}
