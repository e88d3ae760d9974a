// The lights other than the Sun: other ground, the Earth and lamps.
// The includer defines `vec3 reflected(vec3 toward)`: radiance for each unit of irradiance from there.
#include "probes.glsl"
#include "relief.glsl"
#include "shadows.glsl"
#include "views.glsl"

struct Spot {
    vec3 point_m;
    vec3 caster_normal;  // Zero on the ground.
    vec2 offset_m;
    Detail detail;
    mat3 axes;
};

// A light that would add less than this share is not worth tracing.
const float UNNOTICED = 0.003;
const float LENS_RADIUS_M = 0.03;
const float WORN_WITHIN_M = 0.3;

// The higher a point, the wider the ground that lights it.
Detail wide_detail(Detail detail, float above_m) {
    float level = clamp(log2(2.0 * above_m / (PROBE_TEXELS * base_spacing_m)), float(detail.level) + detail.fade, float(coarsest_level));
    return Detail(int(level), fract(level));
}

// Irradiance from ground that stands above the local level, on a normal in the level axes.
vec3 bounced_w_m2(vec2 offset_m, Detail detail, vec3 normal) {
    vec4 bounce = levels_at(bounces, offset_m, detail);
    vec2 lean = levels_at(sunlit, offset_m, detail).zw, tilt = normal.xy - lean;
    float level = bounce.x * max(dot(normal, vec3(lean, sqrt(1.0 - dot(lean, lean)))), 0.0);
    // A slight tilt still sees all the light; a steep one has turned its back on half.
    float steep = smoothstep(0.0, 3.0 * bounce.x + 1e-9, length(tilt) * bounce.w);
    float share = level + (1.0 - 0.5 * steep) * dot(bounce.yz, tilt)
        + steep * length(tilt) * bounce.w / PI;
    share = max(share, 0.3 * level);
    return sun_irradiance_w_m2 * share / BOUNCE_SCALE * ground_albedo / max(luminance(ground_albedo), 1e-6);
}

// Adds Earthshine and lamplight to `radiance`.
void add_other_lights(Spot spot, inout vec3 radiance) {
    float spacing_m = exp2(spot.detail.fade) / levels[spot.detail.level].z;
    float noticed = max(UNNOTICED * luminance(radiance), FAINTEST / radiance_gain);
    int count = lamp_count + int(SMALL_BODY == 0 && earth_radius_rad > 0.0 && 0.1 * luminance(earthshine_w_m2) > noticed);
    int i = 0;
    if (count > 0) do {
        bool earth = SMALL_BODY == 0 && i == lamp_count;
        // What ground hides from a lamp on the helmet, it hides from the eye as well.
        bool worn = !earth && distance(lamps[i].position_m, views[0].eye_m.xyz) < WORN_WITHIN_M;
        vec3 toward = earth_direction, irradiance_w_m2 = earthshine_w_m2;
        float reach_m = EARTH_FROM_TEXELS * spacing_m, radius_rad = earth_radius_rad;
        if (earth) {
            float skyline_rad = levels_at(sunlit, spot.offset_m, spot.detail).y;
            irradiance_w_m2 *= disc_visible((asin(dot(toward, spot.axes[2])) - skyline_rad) / radius_rad);
        } else {
            float unshadowed_w_m2 = lamp_irradiance_w_m2(i, spot.point_m);
            reach_m = distance(lamps[i].position_m, spot.point_m);
            toward = (lamps[i].position_m - spot.point_m) / reach_m;
            radius_rad = max(LENS_RADIUS_M / reach_m, 0.002);
            irradiance_w_m2 = unshadowed_w_m2 > FAINTEST_W_M2 ? unshadowed_w_m2 * lamps[i].color : vec3(0.0);
        }
        if (irradiance_w_m2.g > 0.0) {
            vec3 light = irradiance_w_m2 * reflected(toward);
            if (luminance(light) > noticed) {
                if (!earth) light *= lamp_past_objects(i, spot.point_m, spot.caster_normal);
                float from_m = min(2.0 * spacing_m, 0.5 * reach_m);
                if (SMALL_BODY == 0 && light.g > 0.0 && !worn) light *= disc_visible(least_clearance_rad(spot.point_m, toward, from_m, reach_m, !earth, 0.05) / radius_rad);
            }
            radiance += light;
        }
    } while (++i < count);
}
