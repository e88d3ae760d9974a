// Lays loose soil over the ground's radiance. It has the ground's reflectance and its pattern of
// grains, laid on from each particle, and takes on the ground's own slope and shade where they meet.
#include "grain_layers.glsl"
#include "hit.glsl"
#include "object_pixels.glsl"
#include "reflectance.glsl"

layout(local_size_x = SHADING_GROUP) in;
layout(binding = 0, RADIANCE_FORMAT) uniform image2DArray radiance_image;
layout(binding = TEXTURE_GRAIN) uniform sampler2DArray grains;

// The soil at this sample, in the render frame.
vec3 eye, normal, rough_normal;
float brightness;

vec3 smooth_reflected(vec3 toward, float mu0) {
    return mu0 * ground_reflectance(vec3(brightness), mu0, max(dot(normal, eye), 0.15), dot(toward, eye));
}

vec3 reflected(vec3 toward) {
    float mu0 = dot(normal, toward);
    if (mu0 <= 0.0) return vec3(0.0);
    float relief = max(dot(rough_normal, toward) + 0.1, 0.0) / (mu0 + 0.1);
    return mix(1.0, relief, shadows_shown(dot(toward, eye))) * smooth_reflected(toward, mu0);
}

#include "lights.glsl"

const float SEAM_M = 0.004;

// Sets `rough_normal`. Returns factors with a mean of 1: on sunlight, on albedo, and on light from all round.
vec3 powder(vec3 at_m, vec2 luck, mat3 axes, float pixel_m) {
    // The pattern was lit from the Sun's bearing. It is tipped onto the side that the soil faces.
    vec3 facing = normal * axes;
    vec2 lean = abs(facing.x) > abs(facing.y) ? vec2(sign(facing.x), 0.0) : vec2(0.0, sign(facing.y));
    mat3 plane = axes * level_axes(abs(facing.z) > 0.7 * largest(abs(facing.xy)) ? vec3(0, 0, 1) : vec3(lean, 0.0));
    // Broken soil is twice as rough as the ground, and so has the shadows of a Sun half as high.
    float rung = clamp(log2(max(0.5 * dot(normal, sun_direction), 1e-3) / GRAIN_TANGENTS.x) / log2(2.5), 0.0, 3.0);
    vec4 rungs = max(1.0 - abs(rung - vec4(0, 1, 2, 3)), 0.0);
    int light = light_layer(PATTERN_SOIL, 0);
    vec3 factors = vec3(1.0);
    rough_normal = normal;
    for (int scale = 0; scale < min(GRAIN_SCALES, 2); ++scale) {
        // As grain.glsl's first scale, and then one that suits a particle's share of the surface.
        float texel_m = scale == 0 ? 1.0 / 4096.0 : 1.0 / 1400.0, strength = scale == 0 ? 0.85 : 0.55;
        float lod = log2(pixel_m / texel_m), mean = dot(rungs, texelFetch(grains, ivec3(0, 0, light), findMSB(GRAIN_TEXELS)));
        vec2 uv = (at_m * plane).xy / (GRAIN_TEXELS * texel_m) + luck;
        vec4 shape = textureLod(grains, vec3(uv, shape_layer(PATTERN_SOIL)), lod);
        factors *= 1.0 + strength * vec3(dot(rungs, textureLod(grains, vec3(uv, light), lod)) / mean - 1.0, shape.z, clamp(0.3 * shape.w, -0.5, 0.4));
        rough_normal -= 1.5 * strength * (plane * vec3(shape.xy, 0.0));
    }
    rough_normal = normalize(rough_normal);
    return factors;
}

vec3 soil_radiance(ivec3 pixel, int s) {
    Hit hit = hit_at(pixel, s);
    vec4 color = hit.weights.x * unpackUnorm4x8(vertices[hit.corners.x].color)
        + hit.weights.y * unpackUnorm4x8(vertices[hit.corners.y].color)
        + hit.weights.z * unpackUnorm4x8(vertices[hit.corners.z].color);
    vec3 place_m = chart_from_point(hit.point_m);
    Spot spot = Spot(hit.point_m, hit.face_normal, place_m.xy, detail_at(place_m.xy), axes_at(place_m.xy));
    Ground ground = ground_at(spot.offset_m, spot.detail);
    float above_m = place_m.z - fine_height_m(spot.offset_m, spot.detail), own = smoothstep(0.0, SEAM_M, above_m);
    eye = normalize(views[pixel.z].eye_m.xyz - hit.point_m);
    normal = normalize(mix(spot.axes * ground.normal, hit.normal, 0.4 + 0.6 * own));
    brightness = mix(ground.brightness, LOOSE_BRIGHTNESS, own);
    float pixel_m = pixel_tangent(pixel.z) * near_m / object_depth(pixel, s) * inversesqrt(max(dot(normal, eye), 0.2));
    vec3 grain = powder(hit.point_m - hit.pose[3], uintBitsToFloat(vertices[hit.corners.x].uv), spot.axes, pixel_m);

    vec3 radiance = vec3(0.0);
    float mu0 = dot(normal, sun_direction), sun = mu0 > 0.0 ? sun_past_objects(hit.point_m, hit.face_normal) : 0.0;
    if (sun > 0.0) {
        sun *= sun_past_ground(hit.point_m) * mix(1.0, grain.x, shadows_shown(dot(sun_direction, eye)));
        radiance = sun * sun_irradiance_w_m2 * smooth_reflected(sun_direction, mu0);
    }
    // What leans over also sees the sunlit ground beneath it.
    vec3 facing = mix(normal, rough_normal, 0.6) * spot.axes;
    float caught_w_m2 = sun_irradiance_w_m2 * levels_at(sunlit, spot.offset_m, wide_detail(spot.detail, max(above_m, 1e-3))).x;
    vec3 below_w_m2 = own * PI * (0.5 - 0.5 * facing.z) * caught_w_m2 * ground_diffuse(vec3(1.0), 0.6);
    radiance += color.a * grain.z * (below_w_m2 + bounced_w_m2(spot.offset_m, spot.detail, facing)) * ground_diffuse(vec3(brightness), dot(normal, eye));
    add_other_lights(spot, radiance);
    return radiance * 2.0 * color.r * grain.y * drape_at(spot.offset_m, spot.detail);
}

// Each particle in a pixel is shaded once.
void main() {
    ivec3 pixel;
    if (!listed_pixel(pixel)) return;
    vec4 depths = visible_object_depths(pixel);
    uvec4 soils = uvec4(0u);
    for (int s = 0; s < SAMPLES; ++s) {
        uint instance = depths[s] > 0.0 ? instance_at(pixel, s) : 0u;
        soils[s] = depths[s] > 0.0 && is_soil(instance) ? instance + 1u : 0u;
    }
    if (soils == uvec4(0u)) return;
    float bare = float(SAMPLES) - dot(sign(depths), vec4(1.0));
    vec4 sum = bare > 0.0 ? weighted(imageLoad(radiance_image, pixel).rgb, bare) : vec4(0.0);
    while (soils != uvec4(0u)) {
        uint soil = max(max(soils.x, soils.y), max(soils.z, soils.w));
        bvec4 same = equal(soils, uvec4(soil));
        soils *= uvec4(not(same));
        vec3 exposed = min(soil_radiance(pixel, same.x ? 0 : same.y ? 1 : same.z ? 2 : 3) * radiance_gain, BRIGHTEST);
        sum += weighted(exposed, dot(vec4(same), vec4(1.0)));
    }
    imageStore(radiance_image, pixel, vec4(sum.rgb / sum.a, 2.0));
}
