// The radiance of the ground and the air at each pixel, from its depth. Alpha marks ground.
#include "air.glsl"
#include "grain.glsl"
#include "ground.glsl"
#include "lens.glsl"
#include "reflectance.glsl"
#include "seen.glsl"
#include "tread.glsl"

layout(local_size_x = 8, local_size_y = 8, local_size_z = SHADING_BLOCKS * SHADING_BLOCKS) in;
layout(binding = 0) writeonly uniform image2DArray radiance_image;

// The ground at this pixel, in its level axes.
mat3 axes;
vec3 eye, normal, rough_normal;
float brightness;

vec3 reflected(vec3 toward) {
    vec3 light = toward * axes;
    float mu0 = dot(normal, light), cos_phase = dot(light, eye);
    if (cos_phase > 0.995) mu0 = max(mu0, 0.01);  // What the eye sees, a lamp beside it lights.
    if (mu0 <= 0.0) return vec3(0.0);
    float relief = mix(1.0, max(dot(rough_normal, light) + 0.1, 0.0) / (mu0 + 0.1), shadows_shown(cos_phase));
    return mu0 * relief * ground_reflectance(vec3(brightness), mu0, max(dot(normal, eye), 0.01), cos_phase);
}

#include "lights.glsl"

// At a grazing angle a pixel covers many texels in depth. Averaging their light, as the eye would
// see each, keeps distant ground from sparkling. `lift_m` is the grain's height over the clipmap.
vec3 sunlight(Spot spot, Ground middle, vec2 along_m, vec2 across_m, float lift_m) {
    vec3 sun = sun_direction * axes;
    float elevation_rad = exact_asin(sun.z), spacing_m = 1.0 / levels[spot.detail.level].z;
    float length_m = length(along_m);
    along_m *= min(12.0 * spacing_m / length_m, 1.0);
    int taps = clamp(int(min(ceil(length_m / spacing_m), most_taps)), min(2, SHADING_TAPS), SHADING_TAPS);
    // The grain's own shadows are in its pattern; only those of farther relief yield to its height.
    float lift_rad = smoothstep(2.0, 8.0, middle.skyline_m / spacing_m) * lift_m / middle.skyline_m;
    // Behind a near crest stand others. Unbounded, a lift would light specks deep in a shadow.
    lift_rad = min(lift_rad, max(0.2 * elevation_rad, sun_radius_rad));
    float seen = 0.0, lit = 0.0, shade = 0.0;
    vec3 lit_normal = vec3(0.0);
    int i = 0;
    do {
        vec2 place = vec2((float(i) + 0.5) / float(taps) - 0.5, (i & 1) == 0 ? 0.25 : -0.25);
        Ground ground = SHADING_TAPS == 1 ? middle : ground_at(spot.offset_m + place.x * along_m + place.y * across_m, spot.detail);
        // An edge that passes between the tap and the pixel's middle is widened to that gap.
        float clearance_rad = elevation_rad - ground.skyline_rad + lift_rad;
        float gap_rad = ground.skyline_rad - middle.skyline_rad;
        float radius_rad = max(sun_radius_rad, clearance_rad * (clearance_rad + gap_rad) < 0.0 ? abs(gap_rad) : 0.0);
        float weight = max(dot(ground.normal, eye), 0.02);
        float light = weight * max(dot(ground.normal, sun), 0.0) * disc_visible(clearance_rad / radius_rad);
        seen += weight;
        lit += light;
        lit_normal += light * ground.normal;
        shade += light * ground.brightness;
    } while (++i < taps);
    if (lit < 1e-12) return vec3(0.0);
    lit_normal = normalize(lit_normal / lit);
    vec3 reflectance = ground_reflectance(
        vec3(shade / lit), max(dot(lit_normal, sun), 1e-5), max(dot(lit_normal, eye), 0.01), dot(sun, eye));
    if (OBJECTS != 0) lit *= sun_past_objects(spot.point_m, vec3(0.0));
    return sun_irradiance_w_m2 * lit / seen * reflectance;
}

vec3 ground_radiance(vec3 point_m, vec3 direction, float pixel_m) {
    vec2 offset_m = chart_from_point(point_m).xy;
    axes = axes_at(offset_m);
    Spot spot = Spot(receiver_m(point_m), vec3(0.0), offset_m, detail_at(offset_m), axes);
    Ground ground = ground_at(offset_m, spot.detail);
    eye = -direction * axes;
    normal = ground.normal;
    brightness = ground.brightness;
    vec2 heading = dot(eye.xy, eye.xy) > 1e-10 ? normalize(eye.xy) : vec2(1.0, 0.0);
    float stretch = 1.0 / max(dot(normal, eye), 0.02);
    vec2 across_m = pixel_m * vec2(-heading.y, heading.x);

    vec3 sun = sun_direction * axes;
    Grain grain = Grain(1.0, 1.0, vec2(0.0), 0.0);
#if GRAIN_SCALES > 0
    grain = soil_grain_at(offset_m, spot.detail.level, pixel_m * stretch * heading, across_m, dot(normal, sun), sun.xy);
#endif
    rough_normal = normalize(normal - vec3(grain.slope, 0.0));
    // A grain that stands proud is lit as the ground is where its ray would land: shadows get ragged.
    Spot raised = spot;
    float spacing_m = 1.0 / levels[spot.detail.level].z;
    raised.offset_m -= sun.xy * clamp(grain.height_m / max(dot(normal, sun), 0.15), -2.0 * spacing_m, 2.0 * spacing_m);
    vec3 radiance = sunlight(raised, ground, pixel_m * stretch * heading, across_m, grain.height_m);
    radiance *= mix(1.0, grain.sunlight, shadows_shown(dot(sun, eye)));
    vec3 around_w_m2 = bounced_w_m2(offset_m, spot.detail, mix(normal, rough_normal, 0.6));
    if (AIR != 0) {
        Daylight day = daylight_at(point_m);
        radiance *= day.direct;
        around_w_m2 = around_w_m2 * (day.direct + day.aureole) + skylight_w_m2(day, rough_normal.z, dot(rough_normal, sun));
    }
    radiance += around_w_m2 * ground_diffuse(vec3(brightness), dot(normal, eye));
    if (OTHER_LIGHTS != 0) add_other_lights(spot, radiance);
    radiance *= grain.albedo * drape_at(offset_m, spot.detail);
    if (SHOWS_PAGES != 0) radiance = page_paint(spot.point_m) * (0.15 / radiance_gain + radiance);
    return radiance;
}

// The exposed radiance of a square of pixels, at its middle's depth.
vec4 shaded(ivec3 corner, float side_px, float depth) {
    int view = corner.z;
    vec3 ray = pixel_ray(view, vec2(corner.xy) + 0.5 * side_px), radiance = vec3(0.0);
    float z_m = near_m / max(depth, 1e-20);
    if (SMALL_BODY == 0 && depth > 0.0) {
        radiance = ground_radiance(views[view].eye_m.xyz + ray * z_m, normalize(ray), z_m * side_px * pixel_tangent(view));
    }
    if (AIR != 0) radiance = through_air(radiance, views[view].eye_m.xyz, normalize(ray), length(ray) * z_m);
    return vec4(min(radiance * radiance_gain, BRIGHTEST), depth > 0.0);
}

// The depth amid two by two pixels that show one stretch of ground, and 0 for any others.
float shared_depth(ivec3 corner) {
    vec4 four;
    for (int i = 0; i < 4; ++i) four[i] = ground_depth(corner + ivec3(i & 1, i >> 1, 0));
    float least = -largest(-four);
    bool plain = largest(four) < 1.03 * least && (OBJECTS == 0 || object_depth(corner, 0) < least);
    return plain && lens_shows(corner) ? dot(four, vec4(0.25)) : 0.0;
}

void main() {
    uvec2 block = uvec2(gl_LocalInvocationID.z % SHADING_BLOCKS, gl_LocalInvocationID.z / SHADING_BLOCKS);
    ivec2 within = ivec2(8u * block + gl_LocalInvocationID.xy);
    ivec3 corner = ivec3(gl_WorkGroupID) * ivec3(8 * SHADING_BLOCKS, 8 * SHADING_BLOCKS, 1) + ivec3(within, 0);
    int side = LENSED == 0 ? 1 : own_pixels(within, 8 * SHADING_BLOCKS, corner);
    float amid = side == 2 ? shared_depth(corner) : 0.0;
    vec4 radiance = vec4(0.0);
    if (side == 0) return;
    int i = 0;
    do {
        ivec3 pixel = corner + ivec3(i & 1, i >> 1, 0);
        bool shown = LENSED == 0 || amid > 0.0 || lens_shows(pixel);
        bool covered = OBJECTS != 0 && amid == 0.0 && !off_target(pixel) && dot(sign(visible_object_depths(pixel)), vec4(1.0)) == SAMPLES;
        if (!shown) radiance = vec4(0.0);
        else if (!covered && (amid == 0.0 || i == 0)) radiance = shaded(pixel, amid > 0.0 ? 2.0 : 1.0, amid > 0.0 ? amid : ground_depth(pixel));
        if (!covered && !off_target(pixel)) imageStore(radiance_image, pixel, radiance);
    } while (LENSED != 0 && ++i < side * side);
}
