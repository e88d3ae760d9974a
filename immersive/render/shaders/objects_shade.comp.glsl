// Lays rocks and models over the ground's radiance, each facet by its share of the samples.
// Loose soil and a small body's ground are in that radiance already.
#define NO_SOIL
#include "air.glsl"
#include "object_pixels.glsl"
#include "reflectance.glsl"
#include "skin.glsl"

layout(local_size_x = SHADING_GROUP) in;
layout(binding = 0, RADIANCE_FORMAT) uniform image2DArray radiance_image;

Skin skin;
vec3 eye;
uint lit_label = 0u;
float past_ground;
Daylight day;

vec3 reflected(vec3 toward) {
    float mu0 = dot(skin.normal, toward), mu = max(dot(skin.normal, eye), 0.05), cos_phase = dot(toward, eye);
    if (mu0 <= 0.0) return vec3(0.0);
    vec3 brdf = mix(lambert(skin.diffuse), stone(skin.diffuse, mu0, mu, cos_phase), skin.stone);
    brdf += glossy(skin.specular, skin.roughness, skin.normal, toward, eye);
    if (skin.dust > 0.0) brdf = mix(brdf, ground_reflectance(vec3(1.0), mu0, mu, cos_phase), skin.dust);
    return mu0 * brdf;
}

#include "lights.glsl"

// Light from the ground round about: as irradiance on the skin, and mirrored in it.
// With no probes beneath, that ground is taken to be level and in the open, and to fill `filled`
// of the lower half of the sky.
vec3 ground_light(Spot spot, float above_m, bool probed, float filled) {
    Detail wide = wide_detail(spot.detail, above_m);
    vec3 normal = skin.normal * spot.axes, mirrored = reflect(-eye, skin.normal) * spot.axes;
    vec3 sun = sun_direction * spot.axes;
    vec3 caught_w_m2 = vec3(sun_irradiance_w_m2 * (probed ? levels_at(sunlit, spot.offset_m, wide).x : filled * max(sun.z, 0.0)));
    vec3 dimmed = AIR != 0 ? day.direct + day.aureole : vec3(1.0);
    if (AIR != 0) caught_w_m2 = caught_w_m2 * dimmed + filled * skylight_w_m2(day, 1.0, 0.0);

    vec3 diffuse = mix(skin.diffuse * mix(1.0, 0.7, skin.stone), PI * ground_diffuse(vec3(1.0), 0.6), skin.dust);
    vec3 fresnel = skin.specular + (1.0 - skin.specular) * pow(1.0 - max(dot(skin.normal, eye), 0.0), 5.0) * square(1.0 - skin.roughness);
    vec3 radiance = vec3(0.0);
    for (int i = 0; i < 2; ++i) {
        vec3 toward = i == 0 ? normal : mirrored;
        float blur = i == 0 ? 1.0 : square(skin.roughness) + 0.03;
        float below = clamp(0.5 - 0.5 * toward.z / blur, 0.0, 1.0);
        vec3 back = -normalize(vec3(toward.xy, min(toward.z, 0.0) - 0.6 * blur - 0.05));
        // Regolith is brightest from the Sun's side, and darkest toward it.
        vec3 ground = caught_w_m2 * ground_diffuse(vec3(1.0), back.z) * (GROUND_MODEL == MODEL_HAPKE ? exp2(0.9 * dot(sun, back)) : 1.0);
        vec3 around = below * ground;
        if (probed) around += dimmed * bounced_w_m2(spot.offset_m, wide, toward) / PI;
        if (AIR != 0) around += skylight_w_m2(day, 1.0 - 2.0 * below, i == 0 ? dot(toward, sun) : 0.0) / PI;
        radiance += around * (i == 0 ? diffuse : (1.0 - skin.dust) * fresnel);
    }
    return skin.occlusion * radiance;
}

vec3 object_radiance(ivec3 pixel, int s) {
    Hit hit = hit_at(pixel, s);
    View view = views[pixel.z];
    vec3 ray = pixel_ray(pixel.z, vec2(pixel.xy) + 0.5 + sample_offset_px(s));
    float pixel_rad = pixel_tangent(pixel.z), pixel_m = pixel_rad * near_m / object_depth(pixel, s);
    eye = -normalize(ray);
    bool probed = SMALL_BODY == 0 && !in_orbit(hit.point_m);
    vec3 place_m = probed ? chart_from_point(hit.point_m) : vec3(0.0), outward_m = hit.point_m - body_centre_m;
    Spot spot = Spot(hit.point_m, hit.face_normal, place_m.xy, Detail(0, 0.0), mat3(1.0));
    float filled = min(square(body_radius_m) / dot(outward_m, outward_m), 1.0);
    if (SMALL_BODY == 0) spot.detail = detail_at(place_m.xy);
    if (probed) {
        spot.axes = axes_at(place_m.xy);
    } else if (SMALL_BODY != 0 && has_flag(hit.instance, FLAG_ROCK)) {
        spot.axes = any_axes(rock_ground(hit.instance).xyz);
        filled = 1.0;
    } else {
        spot.axes = any_axes(normalize(outward_m));
    }
    if (AIR != 0) day = daylight_at(hit.point_m);
    if (has_flag(hit.instance, FLAG_ROCK)) {
        skin = stone_skin(hit, spot.axes[2], pixel_m);
    } else {
        skin = model_skin(hit, ray, pixel_rad * view.right.xyz, pixel_rad * view.down.xyz);
        skin.dust = clinging_dust(hit, spot.axes[2], pixel_m);
    }

    // A bump cannot turn a surface to a light that is behind it.
    vec3 radiance = sun_irradiance_w_m2 * smoothstep(-0.05, 0.1, dot(hit.normal, sun_direction)) * reflected(sun_direction);
    if (SMALL_BODY != 0 && has_flag(hit.instance, FLAG_ROCK)) {
        // On the night side, the ground that shades a small rock is too near it for the cascades.
        float dip = sqrt(2.0 * longest_axis(hit.pose) / body_radius_m);
        radiance *= smoothstep(-0.22, -0.1, dot(spot.axes[2], sun_direction) + dip);
    }
    if (radiance.g > 0.0) radiance *= sun_past_objects(hit.point_m, hit.face_normal);
    if (radiance.g > 0.0) {
        // The ground's shadow is broad enough to share among one object's facets.
        if (hit.instance.label != lit_label) past_ground = sun_past_ground(hit.point_m);
        lit_label = hit.instance.label;
        radiance *= past_ground;
    }
    if (AIR != 0) radiance *= day.direct;
    radiance += ground_light(spot, probed ? max(place_m.z - height_m(place_m.xy, spot.detail.level), 1e-3) : 1.0, probed, filled);
    add_other_lights(spot, radiance);
    if (shows_pages != 0) return page_paint(hit.point_m) * (0.15 / radiance_gain + radiance);
    radiance += skin.emission_w_m2_sr;
    return AIR != 0 ? through_air(radiance, view.eye_m.xyz, -eye, distance(hit.point_m, view.eye_m.xyz)) : radiance;
}

const float PEBBLE_PX = 10.0;

struct Facet {
    uint id;
    vec3 normal;
};

// Samples with the same facet are shaded once. A rock is smooth enough to count as one, and so are
// a model's triangles of one material that face about the same way.
// On a rubble pile most pixels hold several pebbles, and those at about one depth count as one.
Facet facet_of(uint triangle, float depth, float pixel_rad) {
    uvec2 job = item(QUEUE_SEEN, triangle / BUNDLE);
    uint instance = job.x & 0xffffffu;
    if (has_flag(instances[instance], FLAG_ROCK)) {
        bool pebble = SMALL_BODY != 0 && length(instances[instance].anchor_from_mesh[0].xyz) * depth < PEBBLE_PX * pixel_rad * near_m;
        float turn = pebble ? 2.0 * log2(depth) : 0.0;
        return Facet(pebble ? 0xffffffu : instance, vec3(cos(turn), sin(turn), 0.0));
    }
    uvec4 corners = triangles[job.y * BUNDLE + triangle % BUNDLE];
    return Facet(instance | (corners.w & 0x7fu) << 24, normal_of(vertices[corners.x]));
}

// Four bits a sample: how many samples it is shaded for.
uint shares_at(ivec3 pixel) {
    vec4 depths = visible_object_depths(pixel);
    uvec4 named = uvec4(0u);
    uint left = 0u, shares = 0u;
    for (int s = 0; s < SAMPLES; ++s) {
        named[s] = triangle_at(pixel, s);
        if (names_shape(named[s])) depths[s] = 0.0;
        left |= uint(depths[s] > 0.0) << s;
    }
    if (SAMPLES == 1) return left;
    if (left == 15u && named == named.xxxx) return 4u;

    Facet facets[4];
    for (int s = 0; s < SAMPLES; ++s) facets[s] = depths[s] > 0.0 ? facet_of(named[s], depths[s], pixel_tangent(pixel.z)) : Facet(~0u, vec3(0.0));
    for (int s = 0; s < SAMPLES; ++s) {
        uint same = 1u << s;
        for (int t = s + 1; t < SAMPLES; ++t) {
            same |= uint(facets[t].id == facets[s].id && dot(facets[t].normal, facets[s].normal) > 0.7) << t;
        }
        same = (left >> s & 1u) != 0u ? same & left : 0u;
        shares |= bitCount(same) << 4 * s;
        left &= ~same;
    }
    return shares;
}

void main() {
    ivec3 pixel;
    if (!listed_pixel(pixel)) return;
    vec4 sum = vec4(0.0);
    float bare = float(SAMPLES);
    uint shares = shares_at(pixel);
    if (shares != 0u) do {
        int s = findLSB(shares) / 4;
        float share = float(shares >> 4 * s & 15u);
        shares &= ~(15u << 4 * s);
        if (!is_soil(instance_at(pixel, s))) {
            sum += weighted(min(object_radiance(pixel, s) * radiance_gain, BRIGHTEST), share);
            bare -= share;
        }
    } while (shares != 0u);
    if (bare > 0.0) sum += weighted(imageLoad(radiance_image, pixel).rgb, bare);
    imageStore(radiance_image, pixel, vec4(sum.rgb / sum.a, 2.0));
}
