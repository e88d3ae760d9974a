// Lights each mote, and adds its optical depth and its light to the veil. A mote is drawn as a
// small cloud of specks, which hide the same area however few pixels that is.
#include "dust.glsl"
#include "reflectance.glsl"
#include "seen.glsl"
#include "veil.glsl"

const float STREAK_S = 1.0 / 120.0;
const int MOST_SPECKS = 24;
const float SPECK_DEPTH = 0.4;  // Optical.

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
    float sun = sun_past_objects(point_m, vec3(0.0));
    if (sun > 0.0) sun *= sun_past_ground(point_m);
    vec3 radiance = sun * sun_irradiance_w_m2 * reflected(sun_direction), diffuse = ground_diffuse(vec3(1.0), 0.6);
    // Half of what is round a mote is ground.
    float caught_w_m2 = sun_irradiance_w_m2 * levels_at(sunlit, offset_m, spot.detail).x;
    radiance += diffuse * (0.5 * PI * caught_w_m2 * diffuse + bounced_w_m2(offset_m, spot.detail, vec3(0, 0, 1)));
    add_other_lights(spot, radiance);
    return luminance(radiance);
}

void strew(int view, Mote mote, float radiance) {
    vec4 head = pixels_from_render(view, mote.point_m);
    if (head.w < near_m + mote.radius_m) return;
    // Both eyes get the same specks.
    float area_px = mote.area_m2 / square(distance(mote.point_m, views[0].eye_m.xyz) * pixel_tangent(0));
    int specks = clamp(int(ceil(area_px / SPECK_DEPTH)), 1, MOST_SPECKS);
    float mean_steps = DUST_STEPS * min(area_px / float(specks), SPECK_DEPTH);
    ivec4 box = ivec4(target_px, -1, -1);
    for (int speck = 0; speck < specks; ++speck) {
        vec4 luck = random4(ivec3(mote.seed, speck, 3));
        vec3 from_m = mote.radius_m * (2.0 * luck.xyz - 1.0) - luck.w * STREAK_S * mote.velocity_m_s;
        vec4 at = pixels_from_render(view, mote.point_m + from_m);
        ivec3 pixel = ivec3(floor(at.xy / max(at.w, near_m)), view);
        if (any(lessThan(pixel.xy, ivec2(0))) || off_target(pixel) || nearest_depth(pixel) * at.w > near_m) continue;
        box = ivec4(min(box.xy, pixel.xy), max(box.zw, pixel.xy));
        float steps = round(mean_steps * (0.4 + 1.8 * square(fract(64.0 * luck.w))));
        add_to_veil(pixel, 0, uint(steps));
        if (radiance > 0.0) add_to_veil(pixel, 1, uint(steps * radiance * STEPS_PER_W_M2_SR + 0.5));
    }
    if (box.z >= 0) touch_veil(view, box.xy, box.zw);
}

void main() {
    Mote mote;
    if (!find_mote(mote)) return;
    float radiance = min(mote_radiance(mote.point_m), 500.0);
    for (int view = 0; view < int(view_count); ++view) strew(view, mote, radiance);
}
