// Lays a small body's ground over the sky's radiance, and lists the pixels that show other objects.
// It is a pass of its own, or most work groups would run both its code and the rocks'.
#include "lens.glsl"
#include "object_pixels.glsl"
#include "reflectance.glsl"

layout(local_size_x = 8 * SHADING_BLOCKS, local_size_y = 8 * SHADING_BLOCKS) in;
layout(binding = 0, RADIANCE_FORMAT) uniform image2DArray radiance_image;

vec3 eye, normal;
float brightness;

vec3 reflected(vec3 toward) {
    float mu0 = dot(normal, toward);
    return mu0 <= 0.0 ? vec3(0.0) : mu0 * ground_reflectance(vec3(brightness), mu0, max(dot(normal, eye), 0.05), dot(toward, eye));
}

#include "lights.glsl"
#include "shape.glsl"

// Rocks and hollows round about fill about this much of the sky of level ground.
const float ROUGH_SKYLINE = 0.04;
// Samples whose depths are within this ratio are shaded once.
const float ONE_SLOPE = 1.05;

vec3 shape_radiance(ivec3 pixel, int s, float side_px) {
    Hit hit = hit_at(pixel, s);
    float pixel_m = side_px * pixel_tangent(pixel.z) * near_m / object_depth(pixel, s);
    eye = -normalize(pixel_ray(pixel.z, vec2(pixel.xy) + 0.5));
    Regolith ground = regolith_at(hit, pixel_m * inversesqrt(max(dot(hit.normal, eye), 0.05)));
    Grain grain = Grain(1.0, 1.0, vec2(0.0), 0.0);
    vec3 slope = vec3(0.0);
#if GRAIN_SCALES > 0
    if (ground.spacing_m > 0.0) grain = shape_grain_at(ground, hit.point_m, eye, pixel_m, slope);
#endif
    normal = ground.normal;
    brightness = ground.brightness;
    vec3 radiance = sun_irradiance_w_m2 * reflected(sun_direction) * mix(1.0, grain.sunlight, shadows_shown(dot(sun_direction, eye)));
    radiance *= short_of_night(ground);
    if (radiance.g > 0.0) radiance *= sun_past_objects(ground.receiver_m, ground.normal);
    normal = normalize(ground.normal - 0.7 * (slope - dot(slope, ground.normal) * ground.normal));
    float around = (ROUGH_SKYLINE + 0.5 - 0.5 * dot(normal, ground.up)) * max(dot(ground.up, sun_direction), 0.0);
    vec3 diffuse = ground_diffuse(vec3(1.0), 0.5);
    radiance += sun_irradiance_w_m2 * around * PI * diffuse * diffuse;
    add_other_lights(Spot(ground.receiver_m, ground.normal, vec2(0.0), Detail(0, 0.0), mat3(1.0)), radiance);
    radiance *= grain.albedo * ground.tint;
    return shows_pages != 0 ? page_paint(ground.receiver_m) * (0.15 / radiance_gain + radiance) : radiance;
}

// Whether every sample of two by two pixels shows one slope of the ground.
bool one_slope(ivec3 corner) {
    if (off_target(corner + ivec3(1, 1, 0)) || !lens_shows(corner)) return false;
    float first = object_depth(corner, 0);
    for (int i = 0; i < 4 * SAMPLES; ++i) {
        ivec3 pixel = corner + ivec3(i & 1, i >> 1 & 1, 0);
        float depth = object_depth(pixel, i >> 2);
        if (max(depth, first) >= ONE_SLOPE * min(depth, first) || !names_shape(triangle_at(pixel, i >> 2))) return false;
    }
    return true;
}

// With `side_px` of 2, it stands for the three pixels beyond it too.
void shade(ivec3 pixel, int side_px) {
    vec4 depths = vec4(0.0);
    float sky = 0.0;
    bool others = false;
    for (int s = 0; s < SAMPLES; ++s) {
        float depth = object_depth(pixel, s);
        if (depth == 0.0) sky += 1.0;
        else if (names_shape(triangle_at(pixel, s))) depths[s] = depth;
        else others = true;
    }
    if (others) list_pixels(reserve_pixels(1u), pixel, 1);
    if (depths == vec4(0.0)) return;
    vec4 sum = sky > 0.0 ? weighted(imageLoad(radiance_image, pixel).rgb, sky) : vec4(0.0);
    do {
        bvec4 same = greaterThan(ONE_SLOPE * depths, vec4(largest(depths)));
        depths *= vec4(not(same));
        vec3 exposed = min(shape_radiance(pixel, same.x ? 0 : same.y ? 1 : same.z ? 2 : 3, float(side_px)) * radiance_gain, BRIGHTEST);
        sum += weighted(exposed, dot(vec4(same), vec4(1.0)));
    } while (depths != vec4(0.0));
    for (int i = 0; i < side_px * side_px; ++i) imageStore(radiance_image, pixel + ivec3(i & 1, i >> 1, 0), vec4(sum.rgb / sum.a, 2.0));
}

void main() {
    ivec3 corner;
    int side = own_pixels(ivec2(gl_LocalInvocationID.xy), 8 * SHADING_BLOCKS, corner);
    if (side == 0) return;
    bool as_one = side == 2 && one_slope(corner);
    int i = 0;
    do {
        ivec3 pixel = corner + ivec3(i & 1, i >> 1, 0);
        if (!off_target(pixel) && lens_shows(pixel)) shade(pixel, as_one ? 2 : 1);
    } while (!as_one && ++i < side * side);
}
