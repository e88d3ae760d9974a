// Dusty air. Light that is scattered once has the dust's own phase function, and the rest comes from
// a table of Eddington's solution (Nakajima and Tanaka 1988). docs/models.md derives it.
#include "clipmap.glsl"
#include "columns.glsl"
#include "lighting.glsl"

layout(binding = TEXTURE_AIR) uniform sampler2DArray diffuse_light;

layout(std140, binding = BLOCK_AIR) uniform Air {
    vec3 dust_depth;  // Upright, from `air_radius_m`.
    float air_radius_m;
    vec3 kept_depth;  // The share of that which is no forward peak.
    float scale_height_m;
    vec3 single_albedo;  // For each unit of kept depth.
    float narrow_share;
    vec3 narrow_g;
    float diffuse_g;
    vec3 wide_g;
    vec3 diffuse_albedo;
};

const float AIR_TOP_HEIGHTS = 11.0;
const int AIR_STEPS = 10;

// The light at a point, for a unit of solar irradiance.
struct Daylight {
    vec3 direct;
    vec3 aureole;  // Scattered so little that it still comes from about the Sun.
    vec3 mean;     // Diffuse radiance is this plus `downward` times the cosine from straight down.
    vec3 downward;
};

float air_above(float radius_m) { return exp(min((air_radius_m - radius_m) / scale_height_m, 1.5)); }

Daylight daylight_at(vec3 point_m) {
    vec3 outward_m = point_m - body_centre_m;
    float radius_m = length(outward_m), above = air_above(radius_m), sine = dot(outward_m, sun_direction) / radius_m;
    vec3 slant = dust_depth * above * air_masses(radius_m / scale_height_m, sine), direct = exp(-slant);
    vec2 size = vec2(textureSize(diffuse_light, 0).xy);
    vec2 uv = (vec2((sign(sine) * sqrt(abs(sine)) + 0.6) / 1.6, sqrt(above)) * (size - 1.0) + 0.5) / size;
    return Daylight(direct, exp(-slant * kept_depth) - direct,
        textureLod(diffuse_light, vec3(uv, 0.0), 0.0).rgb, textureLod(diffuse_light, vec3(uv, 1.0), 0.0).rgb);
}

// The sky's irradiance on a surface that is tilted from the level, by their cosines with both.
vec3 skylight_w_m2(Daylight day, float up_cosine, float sun_cosine) {
    vec3 level = PI * max(day.mean + 2.0 / 3.0 * day.downward, 0.0);
    return sun_irradiance_w_m2 * (level * (0.5 + 0.5 * up_cosine) + day.aureole * max(sun_cosine, 0.0));
}

vec3 lobe(vec3 g, float cosine) {
    vec3 root = inversesqrt(1.0 + g * (g - 2.0 * cosine));
    return (1.0 - g * g) * root * root * root;
}

// Returns the light that the air adds along a ray, and the upright columns that the ray crosses.
vec3 haze_w_m2_sr(vec3 eye_m, vec3 direction, float range_m, out float columns) {
    vec3 outward_m = eye_m - body_centre_m;
    float nearest_m = -dot(outward_m, direction), least_m = length(outward_m + nearest_m * direction);
    float top_m = air_radius_m + AIR_TOP_HEIGHTS * scale_height_m;
    float half_m = sqrt(max((top_m - least_m) * (top_m + least_m), 0.0));
    vec2 ends_m = vec2(max(nearest_m - half_m, 0.0), min(nearest_m + half_m, range_m));
    columns = 0.0;
    if (ends_m.y <= ends_m.x) return vec3(0.0);

    // Steps are shortest where the ray is lowest.
    float lowest_m = clamp(nearest_m, ends_m.x, ends_m.y);
    vec2 roots = vec2(-1.0, 1.0) * sqrt(abs(ends_m - lowest_m));
    int steps = clamp(int((ends_m.y - ends_m.x) * 4.0 / scale_height_m) + 1, 1, AIR_STEPS);
    float cosine = dot(direction, sun_direction), from_m = ends_m.x;
    vec3 once = single_albedo / (4.0 * PI) * mix(lobe(wide_g, cosine), lobe(narrow_g, cosine), narrow_share);
    vec3 sum = vec3(0.0), through = vec3(1.0);
    for (int i = 1; i <= steps; ++i) {
        float root = mix(roots.x, roots.y, float(i) / float(steps)), to_m = lowest_m + root * abs(root);
        // Gauss's two points.
        vec2 at_m = mix(vec2(from_m), vec2(to_m), vec2(0.2113, 0.7887)), radii_m = sqrt(square(least_m) + (at_m - nearest_m) * (at_m - nearest_m));
        vec2 densities = vec2(air_above(radii_m.x), air_above(radii_m.y));
        float middle_m = dot(densities, at_m) / (densities.x + densities.y);
        Daylight day = daylight_at(eye_m + middle_m * direction);
        vec3 diffuse = max(day.mean + diffuse_g * day.downward * (middle_m - nearest_m) / radii_m.x, 0.0);
        columns += 0.5 * (densities.x + densities.y) * (to_m - from_m) / scale_height_m;
        vec3 left = exp(-columns * dust_depth * kept_depth);
        sum += (through - left) * (once * (day.direct + day.aureole) + diffuse_albedo * diffuse);
        through = left;
        from_m = to_m;
    }
    return sun_irradiance_w_m2 * sum;
}

// What reaches the eye from a wide thing. The forward peak blurs it, but takes no light away.
vec3 through_air(vec3 radiance, vec3 eye_m, vec3 direction, float range_m) {
    float columns;
    vec3 haze = haze_w_m2_sr(eye_m, direction, range_m, columns);
    return haze + radiance * exp(-columns * dust_depth * kept_depth);
}
