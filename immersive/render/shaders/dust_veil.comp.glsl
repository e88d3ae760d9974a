// Lights each mote, and adds its optical depth and its light to the veil. A mote is drawn as the
// streak that it makes in a short exposure, and hides the same area however few pixels that is.
#include "dust.glsl"
#include "reflectance.glsl"
#include "seen.glsl"
#include "veil.glsl"

const float STREAK_S = 1.0 / 120.0;
const int LONGEST_PX = 24;

vec3 eye;

// Seen from the light's side a mote is a speck of ground. The finest also scatter forward.
vec3 reflected(vec3 toward) {
    float cos_phase = dot(toward, eye), facing = sqrt(max(0.5 + 0.5 * cos_phase, 0.0));
    float mu = max(0.75 * facing, 0.05), forward = 0.011 * pow(1.36 + 1.2 * cos_phase, -1.5);
    return mix(0.35, 1.0, facing) * mu * ground_reflectance(vec3(1.0), mu, mu, cos_phase) + forward * ground_albedo;
}

#include "lights.glsl"

float mote_radiance(vec3 point_m) {
    vec2 offset_m = chart_from_point(point_m).xy;
    Spot spot = Spot(point_m, vec3(0.0), offset_m, detail_at(offset_m), axes_at(offset_m));
    eye = normalize(views[0].eye_m.xyz - point_m);
    float sun = sun_past_objects(point_m, vec3(0.0), focus_distance_m);
    if (sun > 0.0) sun *= sun_past_ground(point_m);
    vec3 radiance = sun * sun_irradiance_w_m2 * reflected(sun_direction), diffuse = ground_diffuse(vec3(1.0), 0.6);
    // Half of what is round a mote is ground.
    float caught_w_m2 = sun_irradiance_w_m2 * levels_at(sunlit, offset_m, spot.detail).x;
    radiance += diffuse * (0.5 * PI * caught_w_m2 * diffuse + bounced_w_m2(offset_m, spot.detail, vec3(0, 0, 1)));
    add_other_lights(spot, radiance);
    return luminance(radiance);
}

void streak(int view, Mote mote, float radiance) {
    vec4 head = pixels_from_render(view, mote.point_m);
    vec4 tail = pixels_from_render(view, mote.point_m - STREAK_S * mote.velocity_m_s);
    if (min(head.w, tail.w) < near_m) return;
    vec2 at_px = head.xy / head.w - 0.5, run_px = tail.xy / tail.w - 0.5 - at_px;
    run_px *= min(LONGEST_PX / max(length(run_px), 1e-6), 1.0);
    ivec2 low = ivec2(floor(min(at_px, at_px + run_px))), high = ivec2(floor(max(at_px, at_px + run_px))) + 1;
    if (any(lessThan(high, ivec2(0))) || off_target(ivec3(low, view))) return;
    touch_veil(view, low, high);

    int taps = 1 + int(0.7 * length(run_px));
    float depth = near_m / head.w;
    float optical_depth = min(mote.area_m2 / (square(head.w * pixel_tangent(view)) * float(taps)), 3.0);
    for (int tap = 0; tap < taps; ++tap) {
        vec2 spot_px = at_px + run_px * (float(tap) / float(taps));
        for (int i = 0; i < 4; ++i) {
            ivec3 pixel = ivec3(ivec2(floor(spot_px)) + ivec2(i & 1, i >> 1), view);
            if (any(lessThan(pixel.xy, ivec2(0))) || off_target(pixel) || nearest_depth(pixel) > depth) continue;
            vec2 shares = 1.0 - abs(vec2(pixel.xy) - spot_px);
            float steps = DUST_STEPS * optical_depth * shares.x * shares.y;
            add_to_veil(pixel, 0, uint(steps + 0.5));
            if (radiance > 0.0) add_to_veil(pixel, 1, uint(steps * radiance + 0.5));
        }
    }
}

void main() {
    Mote mote;
    if (!find_mote(mote)) return;
    float radiance = mote_radiance(mote.point_m);
    for (int view = 0; view < int(view_count); ++view) streak(view, mote, radiance);
}
