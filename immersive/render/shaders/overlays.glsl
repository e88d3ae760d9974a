// The teleport arc, the pointer, the selection's mark, the wrist panel and the camera's screen, in
// display colours. Each covers a share of the pixel that follows from its distance, so edges are smooth.
#include "clipmap.glsl"
#include "seen.glsl"

layout(binding = TEXTURE_PANEL) uniform sampler2D panel;
layout(binding = TEXTURE_SCREEN) uniform sampler2DArray screen;

layout(std140, binding = BLOCK_OVERLAYS) uniform Overlays {
    float aim_shown;  // 1 if it ends on bad ground, 2 if on good.
    float pointer_shown;
    float mark_radius_m;
    float panel_shown;
    vec3 screen_paint;
    float screen_shown;  // 1, plus the share of its bar that is filled.
    vec4 pointer_m[2];
    vec4 mark_m;
    vec4 panel_m[3];  // Bottom left, bottom right, top left.
    vec4 screen_m[3];
    vec4 arc_m[ARC_POINTS];
};

const float ARC_RADIUS_M = 0.008;
const float LANDING_RADIUS_M = 0.35;
const float POINTER_RADIUS_M = 0.001;
const float POINTER_DOT_RAD = 0.005;
const float SCREEN_FRAME = 0.008, SCREEN_BAR = 0.04;  // Shares of its height.
const vec3 GOOD_PAINT = vec3(0.05, 0.55, 1.0);
const vec3 BAD_PAINT = vec3(1.0, 0.25, 0.02);
const vec3 MARK_PAINT = vec3(1.0, 0.6, 0.03);
const vec3 POINTER_PAINT = vec3(0.1, 1.0, 0.55);

// A pixel's ray, as far as the first thing that it meets.
struct Sight {
    vec3 eye_m;
    vec3 direction;
    float range_m;
    float pixel_rad;
};

float rod_cover(Sight sight, vec3 from_m, vec3 to_m, float radius_m) {
    vec3 start_m = from_m - sight.eye_m, run_m = to_m - from_m;
    vec3 across_m = run_m - dot(run_m, sight.direction) * sight.direction;
    float t = clamp(-dot(start_m, across_m) / max(dot(across_m, across_m), 1e-12), 0.0, 1.0);
    vec3 nearest_m = start_m + t * run_m;
    float along_m = dot(nearest_m, sight.direction), pixel_m = along_m * sight.pixel_rad;
    if (along_m < near_m || along_m > sight.range_m) return 0.0;
    // A rod thinner than a pixel would break up into dashes.
    float miss_m = length(nearest_m - along_m * sight.direction) - max(radius_m, 0.5 * pixel_m);
    return clamp(0.5 - miss_m / pixel_m, 0.0, 1.0);
}

// A ring painted on whatever is seen `radius_m` from a point.
float ring_cover(Sight sight, vec3 centre_m, float radius_m, float half_width_m) {
    vec3 offset_m = sight.eye_m + sight.range_m * sight.direction - centre_m;
    float distance_m = length(offset_m), pixel_m = sight.range_m * sight.pixel_rad;
    if (distance_m > 3.0 * radius_m + 2.0 * pixel_m) return 0.0;
    // Ground seen at a slant passes faster, from pixel to pixel, along the line of sight.
    float slant = abs(dot(offset_m, sight.direction)) / max(distance_m, 1e-6);
    pixel_m *= max(1.0, slant / max(abs(dot(sight.direction, origin_up)), 0.1));
    return clamp(0.5 - (abs(distance_m - radius_m) - max(half_width_m, 0.6 * pixel_m)) / pixel_m, 0.0, 1.0);
}

float aim_cover(Sight sight) {
    float cover = aim_shown > 1.5 ? ring_cover(sight, arc_m[ARC_POINTS - 1].xyz, LANDING_RADIUS_M, 0.04) : 0.0;
    for (int i = 1; i < ARC_POINTS; ++i) {
        cover = max(cover, rod_cover(sight, arc_m[i - 1].xyz, arc_m[i].xyz, ARC_RADIUS_M));
    }
    return cover;
}

// A ring on the ground round the rock, and a wash over the rock itself.
float mark_cover(Sight sight, ivec3 pixel) {
    if (distance(sight.eye_m + sight.range_m * sight.direction, mark_m.xyz) > 3.0 * mark_radius_m) return 0.0;
    float ring = ring_cover(sight, mark_m.xyz, mark_radius_m, 0.025 * mark_radius_m), wash = 0.0;
    for (int s = 0; s < SAMPLES; ++s) {
        float depth = object_depth(pixel, s), range_m = sight.range_m * nearest_depth(pixel) / max(depth, 1e-12);
        bool inside = distance(sight.eye_m + range_m * sight.direction, mark_m.xyz) < mark_radius_m;
        if (depth > ground_depth(pixel) && inside) wash += 0.12 / SAMPLES;
    }
    return max(ring, wash);
}

float pointer_cover(Sight sight) {
    vec3 tip_m = pointer_m[1].xyz - sight.eye_m;
    float tip_range_m = length(tip_m), off_rad = distance(tip_m / tip_range_m, sight.direction);
    // The dot lies on a surface, which must not hide its nearer half.
    float spot = 0.9 * tip_range_m < sight.range_m ? 0.5 - (off_rad - POINTER_DOT_RAD) / sight.pixel_rad : 0.0;
    return max(min(spot, 1.0), 0.6 * rod_cover(sight, pointer_m[0].xyz, pointer_m[1].xyz, POINTER_RADIUS_M));
}

// Where a ray from `eye_m` meets a rectangle's plane: the texture's u and v, and the ray's multiple.
vec3 plane_hit(mat3 corners_m, vec3 eye_m, vec3 ray) {
    vec3 right_m = corners_m[1] - corners_m[0], up_m = corners_m[2] - corners_m[0];
    vec3 normal = cross(right_m, up_m), from_m = eye_m - corners_m[0];
    float t = -dot(from_m, normal) / min(dot(ray, normal), -1e-9);
    vec3 at_m = from_m + t * ray;
    return vec3(dot(at_m, right_m) / dot(right_m, right_m), dot(at_m, up_m) / dot(up_m, up_m), t);
}

// A pixel's place on a rectangle, its steps there, and the share of it that is covered.
struct Footprint {
    vec2 uv;
    vec2 along_x;
    vec2 along_y;
    float cover;
};

// Shortens the sight where the rectangle is in the way.
Footprint footprint_on(mat3 corners_m, inout Sight sight, ivec3 pixel) {
    vec3 hit = plane_hit(corners_m, sight.eye_m, sight.direction);
    if (hit.z < near_m || hit.z > sight.range_m || any(greaterThan(abs(hit.xy - 0.5), vec2(0.55)))) {
        return Footprint(hit.xy, vec2(0.0), vec2(0.0), 0.0);
    }
    vec2 at_px = vec2(pixel.xy) + 0.5;
    vec2 along_x = plane_hit(corners_m, sight.eye_m, pixel_ray(pixel.z, at_px + vec2(1, 0))).xy - hit.xy;
    vec2 along_y = plane_hit(corners_m, sight.eye_m, pixel_ray(pixel.z, at_px + vec2(0, 1))).xy - hit.xy;
    vec2 inside = clamp(0.5 + (0.5 - abs(hit.xy - 0.5)) / (abs(along_x) + abs(along_y)), 0.0, 1.0);
    if (inside.x * inside.y > 0.5) sight.range_m = hit.z;
    return Footprint(hit.xy, along_x, along_y, inside.x * inside.y);
}

vec2 tap_uv(Footprint on, int tap) {
    return on.uv + (0.5 * float(tap & 1) - 0.25) * on.along_x + (0.5 * float(tap >> 1) - 0.25) * on.along_y;
}

vec3 with_panel(vec3 color, inout Sight sight, ivec3 pixel) {
    Footprint on = footprint_on(mat3(panel_m[0].xyz, panel_m[1].xyz, panel_m[2].xyz), sight, pixel);
    if (on.cover == 0.0) return color;
    // Four taps of a finer level keep small type sharper than one of the pixel's own level.
    vec3 paint = vec3(0.0);
    for (int i = 0; i < 4; ++i) paint += 0.25 * textureGrad(panel, tap_uv(on, i), 0.5 * on.along_x, 0.5 * on.along_y).rgb;
    return mix(color, paint, on.cover);
}

vec3 with_screen(vec3 color, inout Sight sight, ivec3 pixel) {
    Footprint on = footprint_on(mat3(screen_m[0].xyz, screen_m[1].xyz, screen_m[2].xyz), sight, pixel);
    if (on.cover == 0.0) return color;
    vec3 bytes = vec3(0.0);
    for (int i = 0; i < 4; ++i) bytes += 0.25 * textureLod(screen, vec3(tap_uv(on, i), 0.0), 0.0).rgb;
    vec3 paint = mix(bytes / 12.92, pow((bytes + 0.055) / 1.055, vec3(2.4)), step(0.04045, bytes));
    vec2 size = vec2(textureSize(screen, 0).xy), blur = abs(on.along_x) + abs(on.along_y);
    vec2 frame = clamp(0.5 + (abs(on.uv - 0.5) - 0.5 + SCREEN_FRAME * size.y / size) / blur, 0.0, 1.0);
    vec2 bar = clamp(0.5 + (vec2(screen_shown - 1.0, SCREEN_BAR) - on.uv) / blur, 0.0, 1.0);
    return mix(color, mix(paint, screen_paint, max(largest(frame), bar.x * bar.y)), on.cover);
}

vec3 with_overlays(vec3 color, ivec3 pixel, inout bool on_panel) {
    if (aim_shown + pointer_shown + mark_radius_m + panel_shown + screen_shown == 0.0) return color;
    vec3 ray = pixel_ray(pixel.z, vec2(pixel.xy) + 0.5);
    float range_m = length(ray) * near_m / max(nearest_depth(pixel), 1e-12);
    Sight sight = Sight(views[pixel.z].eye_m.xyz, normalize(ray), range_m, pixel_tangent(pixel.z) / length(ray));
    if (mark_radius_m > 0.0) color = mix(color, MARK_PAINT, mark_cover(sight, pixel));
    if (screen_shown > 0.0) color = with_screen(color, sight, pixel);
    if (panel_shown > 0.0) color = with_panel(color, sight, pixel);
    on_panel = sight.range_m < range_m;
    if (aim_shown > 0.0) color = mix(color, aim_shown > 1.5 ? GOOD_PAINT : BAD_PAINT, aim_cover(sight));
    if (pointer_shown > 0.0) color = mix(color, POINTER_PAINT, pointer_cover(sight));
    return color;
}
