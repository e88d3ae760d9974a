// How much of the Sun, or of one lamp, an eye sees. A work group takes one source and one view.
//
// The source's disc is cut into upright columns. The threads of a column first share a march over
// the ground as it is drawn, and then each takes one point of the column.
#include "air.glsl"
#include "edges.glsl"
#include "glare.glsl"
#include "shadows.glsl"

const int COLUMNS = 8, ROWS = 32, STEPS = 16, HALVINGS = 7;
layout(local_size_x = ROWS, local_size_y = COLUMNS) in;
layout(std430, binding = 0) writeonly buffer Found { GlareSource found[2][1 + MAX_LAMPS]; };

const float LAMP_LENS_M = 0.03;
// Shadows are looked up this far ahead of the eye: outside the viewer's own helmet.
const float HELMET_M = 0.25;
const float FIXED_ONE = 1048576.0;

shared int clearances[COLUMNS];  // Of the column's middle over the skyline, in radii.
shared int sums[4];              // The light that is seen, its two moments, and all the light.

float clearance_at(vec3 eye_m, vec3 toward, float t_m) {
    vec3 place_m = chart_from_point(eye_m + t_m * toward);
    if (!(focus_range_m(place_m.xy) < levels[coarsest_level].w)) return 1.0;
    return (place_m.z - mesh_height_m(place_m.xy)) / t_m;
}

// One thread's stretch of the way: even steps in the logarithm, then halvings round the lowest.
float stretch_clearance_rad(vec3 eye_m, vec3 toward, float reach_m, int row) {
    vec3 from_centre_m = eye_m - body_centre_m;
    float from_m = max(length(from_centre_m) - 1.02 * body_radius_m, 0.1);
    float to_m = min(max(-dot(from_centre_m, toward), 0.0) + 0.25 * body_radius_m, reach_m);
    if (to_m <= from_m) return 1.0;
    float octaves = log2(to_m / from_m) / (ROWS * STEPS), step = 1.0;
    vec2 best = vec2(1.0, row * STEPS);
    for (int i = 0; i < STEPS + 2 * HALVINGS; ++i) {
        if (i >= STEPS && (i & 1) == 0) step *= 0.5;
        float u = i < STEPS ? float(row * STEPS + i) : best.y + ((i & 1) == 0 ? step : -step);
        float clearance = clearance_at(eye_m, toward, from_m * exp2(octaves * u));
        if (clearance < best.x) best = vec2(clearance, u);
    }
    return best.x;
}

// x: whether the picture shows sky in a direction; y: how far to trust that over the march.
// A large disc is counted in pixels, since a long lens draws finer ground than the march can find.
vec2 drawn_sky(int view, vec3 toward, float radius_rad) {
    vec4 seen = pixels_from_render(view, views[view].eye_m.xyz + 1e9 * toward);
    vec2 at = seen.w > 1.0 ? 2.0 * seen.xy / (seen.w * target_px) - 1.0 : vec2(2.0);
    float trust = smoothstep(8.0, 16.0, radius_rad / pixel_tangent(view)) * (1.0 - smoothstep(0.95, 1.0, largest(abs(at))));
    // Screens of a wall must agree, and only one of them shows the disc.
    if (trust == 0.0 || is_inset > 0.0) return vec2(0.0);
    float solid = texelFetch(radiances, ivec3((0.5 + 0.5 * at) * target_px, view), 0).a;
    return vec2(max(1.0 - solid, 0.0), trust);
}

void main() {
    int lamp = int(gl_WorkGroupID.x) - 1, view = int(gl_WorkGroupID.y);
    int row = int(gl_LocalInvocationID.x), column = int(gl_LocalInvocationID.y);
    if (row == 0) clearances[column] = int(2.0 * FIXED_ONE);
    if (gl_LocalInvocationIndex < 4u) sums[row] = 0;

    vec3 eye_m = views[view].eye_m.xyz, toward = sun_direction, irradiance_w_m2 = vec3(sun_irradiance_w_m2);
    float reach_m = 1e12, radius_rad = sun_radius_rad;
    if (AIR != 0) irradiance_w_m2 *= daylight_at(eye_m).direct;
    if (lamp >= 0) {
        reach_m = max(distance(lamps[lamp].position_m, eye_m), 1e-3);
        toward = (lamps[lamp].position_m - eye_m) / reach_m;
        radius_rad = clamp(LAMP_LENS_M / reach_m, 1e-4, 0.2);
        float unshadowed_w_m2 = lamp_irradiance_w_m2(lamp, eye_m);
        irradiance_w_m2 = lamps[lamp].color * unshadowed_w_m2;
    }
    // The veil ends 90° from its source.
    float corner_rad = atan(length(max(abs(views[view].tangents.xz), abs(views[view].tangents.yw))));
    if (dot(toward, views[view].forward.xyz) < -sin(corner_rad)) irradiance_w_m2 = vec3(0.0);

    vec3 side = cross(toward, normalize(eye_m - body_centre_m));
    side = normalize(dot(side, side) > 1e-8 ? side : cross(toward, vec3(0.6, 0.8, 0.0)));
    mat2x3 disc = mat2x3(side, cross(side, toward)) * radius_rad;
    float x = (2.0 * float(column) + 1.0) / COLUMNS - 1.0, half_chord = sqrt(1.0 - x * x);
    vec2 place = vec2(x, half_chord * ((2.0 * float(row) + 1.0) / ROWS - 1.0));
    barrier();
    if (SMALL_BODY == 0 && irradiance_w_m2.g > 0.0) {
        float clearance = stretch_clearance_rad(eye_m, toward + x * disc[0], reach_m, row) / radius_rad;
        atomicMin(clearances[column], int(max(min(clearance, 2.0), -2.0) * FIXED_ONE));
    }
    barrier();
    if (irradiance_w_m2.g > 0.0) {
        float clearance = float(clearances[column]) / FIXED_ONE + place.y;
        float seen = clamp(0.5 + clearance * ROWS / (2.0 * half_chord), 0.0, 1.0), light = half_chord;
        vec3 ahead_m = eye_m + min(HELMET_M, 0.5 * reach_m) * toward, direction = toward + disc * place;
        if (lamp < 0) {
            // From afar a small body's cascades do not reach the eye, but they hold its shadow.
            if (SMALL_BODY != 0) ahead_m += toward * max(dot(-ahead_m, toward) - 2.0 * cascades_from_m, 0.0);
            if (seen > 0.0) seen *= sun_past_objects(ahead_m, vec3(0.0));
            vec2 drawn = drawn_sky(view, direction, radius_rad);
            seen = mix(seen, drawn.x, drawn.y);
            // The irradiance has lost the eclipsed part already.
            if (distance(direction, earth_direction) < earth_shadow_radius_rad) light *= 1e-3;
        } else if (seen > 0.0) {
            seen *= lamp_past_objects(lamp, ahead_m, vec3(0.0));
        }
        ivec4 terms = ivec4(vec4(seen * vec3(1.0, place), 1.0) * light * FIXED_ONE);
        for (int i = 0; i < 4; ++i) atomicAdd(sums[i], terms[i]);
    }
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        vec2 middle = vec2(sums[1], sums[2]) / max(float(sums[0]), 1.0);
        float share = float(sums[0]) / max(float(sums[3]), 1.0);
        found[view][lamp + 1] = GlareSource(normalize(toward + disc * middle), radius_rad, irradiance_w_m2 * share);
    }
}
