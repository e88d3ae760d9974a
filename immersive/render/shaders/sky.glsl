// The Sun's disc and the Earth, in W/m²/sr. `pixel_rad` sets the width of their edges.
#include "columns.glsl"
#include "lighting.glsl"

layout(binding = TEXTURE_EARTH) uniform sampler2DArray earth_albedo;

// Rayleigh optical depths at 610, 550 and 465 nm.
const vec3 AIR_DEPTH = vec3(0.064, 0.097, 0.194);
// Toward its limb the Sun dims as the powers 0.45, 0.5 and 0.61 of the cosine of emergence, at the
// same wavelengths. These blends of the root and the cosine itself follow them.
const vec3 LIMB_BLEND = vec3(-0.12, 0.0, 0.26);
// Ground and cloud throw more light back toward the Sun than a Lambert surface does.
const float BACKSCATTER = 1.3;
const float RESCATTER = 1.45;  // Haze, and light that the air scatters more than once.
const float RING_WIDTH = 0.005;  // In Earth radii: 32 km.

float disc_cover(float apart, float radius_rad, float pixel_rad) {
    // A disc smaller than the pixel is spread over it, and dimmed to keep its light.
    // The soft edge adds a twelfth of a pixel squared to the square of the radius.
    float drawn_rad = max(radius_rad, pixel_rad);
    float dimming = square(radius_rad) / (square(drawn_rad) + square(pixel_rad) / 12.0);
    return clamp(0.5 + (drawn_rad - apart) / pixel_rad, 0.0, 1.0) * dimming;
}

// The share of the background that a disc leaves. Dimming would let the Sun shine through it.
float past_disc(float apart, float radius_rad, float pixel_rad) {
    return 1.0 - clamp(0.5 + (radius_rad - apart) / pixel_rad, 0.0, 1.0) * min(square(radius_rad / pixel_rad), 1.0);
}

vec3 sun_disc(vec3 direction, float pixel_rad) {
    float apart = distance(direction, sun_direction), cover = disc_cover(apart, sun_radius_rad, pixel_rad);
    if (cover == 0.0) return vec3(0.0);
    float out_share = min(apart, sun_radius_rad - 0.22 * pixel_rad) / sun_radius_rad;
    float mu = sqrt(max(1.0 - square(out_share), 0.0));
    // Each term has a mean of 1 over the disc. A disc of a few pixels is left even.
    vec3 limb = mix(vec3(1.25 * sqrt(mu)), vec3(1.5 * mu), LIMB_BLEND);
    limb = mix(vec3(1.0), limb, smoothstep(2.0, 8.0, sun_radius_rad / pixel_rad));
    return cover * limb * whole_sun_w_m2 / (PI * square(sun_radius_rad));
}

vec3 earth_face(vec3 direction, float pixel_rad) {
    float apart = distance(direction, earth_direction);
    if (earth_radius_rad == 0.0 || apart > earth_radius_rad + 2.0 * pixel_rad) return vec3(0.0);
    float sine = sin(earth_radius_rad);
    vec3 across = (direction * dot(direction, earth_direction) - earth_direction) / sine;
    across *= min(1.0, 0.995 / max(length(across), 1e-6));
    float mu = sqrt(1.0 - dot(across, across));
    vec3 normal = across - mu * direction;

    vec3 fixed_normal = normal * render_from_earth;
    vec2 uv = vec2(0.5 + atan(fixed_normal.y, fixed_normal.x) / (2.0 * PI), acos(fixed_normal.z) / PI);
    float texels = pixel_rad / (sine * sqrt(mu)) * float(textureSize(earth_albedo, 0).y) / PI;
    vec4 map = textureLod(earth_albedo, vec3(uv, 0.0), log2(max(texels, 1.0)));

    // Single scattering in the air over a matt surface, and a glint on open water.
    float mu0 = max(dot(normal, earth_sun_direction), 0.0);
    float cos_phase = -dot(direction, earth_sun_direction);
    vec3 path = AIR_DEPTH * (1.0 / max(mu0, 0.03) + 1.0 / max(mu, 0.03));
    vec3 air = RESCATTER * 3.0 / (16.0 * PI) * (1.0 + square(cos_phase)) * mu0 / (mu0 + mu) * (1.0 - exp(-path));
    float facet = max(dot(normal, normalize(earth_sun_direction - direction)), 0.1);
    float glint = map.a * 0.04 * exp((1.0 - 1.0 / square(facet)) / 0.04) / max(mu, 0.2);
    float phase = BACKSCATTER * (1.0 - EARTH_SIDE_DIMMING * (1.0 - square(cos_phase)));
    vec3 surface = (phase * map.rgb / PI * mu0 + glint * step(1e-6, mu0)) * exp(-0.5 * path);
    float cover = disc_cover(apart, earth_radius_rad, pixel_rad);
    return cover * earth_irradiance_w_m2 * (surface + air);
}

// The air beyond the Earth's edge, where a lens can tell it from the edge itself.
vec3 earth_limb(vec3 direction, float pixel_rad) {
    const float RADIUS = 6371.0 / 8.0, STEP = 25.0;  // In scale heights.
    float per_rad = RADIUS / max(earth_radius_rad, 1e-9), pixel = pixel_rad * per_rad;
    vec3 outward = direction - earth_direction;
    float height = length(outward) * per_rad - RADIUS;
    if (height < -pixel || height > 12.0 || pixel > 8.0) return vec3(0.0);
    vec3 lowest = normalize(outward) * (RADIUS + max(height, 0.0)), sum = vec3(0.0), through = vec3(1.0);
    for (int i = -3; i <= 3; ++i) {
        vec3 at = lowest + STEP * float(i) * direction;
        float radius = length(at), above = exp(RADIUS - radius);
        vec3 left = through * exp(-AIR_DEPTH * above * STEP);
        sum += (through - left) * exp(-0.5 * AIR_DEPTH * above * air_masses(radius, dot(at, earth_sun_direction) / radius));
        through = left;
    }
    float shown = clamp(0.5 + height / pixel, 0.0, 1.0) * smoothfall(8.0, 4.0, pixel);
    return shown * earth_irradiance_w_m2 * RESCATTER * 3.0 / (16.0 * PI) * (1.0 + square(dot(direction, earth_sun_direction))) * sum;
}

// The factor that holds a radiance to the ceiling.
float under_ceiling(float radiance_w_m2_sr) {
    return inversesqrt(1.0 + square(radiance_w_m2_sr / earth_ceiling_w_m2_sr));
}

// Sunlight bent round the Earth by its air, brightest on the side that the Sun is behind.
vec3 earth_ring(vec3 direction, float pixel_rad) {
    if (earth_ring_w_m2.r == 0.0) return vec3(0.0);
    vec3 outward = direction - earth_direction;
    float width_rad = max(RING_WIDTH * earth_radius_rad, 1.5 * pixel_rad);
    float radius_rad = max((1.0 + RING_WIDTH) * earth_radius_rad, width_rad);
    float profile = 1.0 - smoothstep(0.0, width_rad, abs(length(outward) - radius_rad));
    if (profile == 0.0) return vec3(0.0);
    // Poisson's kernel, whose mean round the ring is 1.
    vec3 lean = (sun_direction - earth_direction) / earth_radius_rad;
    lean *= 0.6 / max(length(lean), 1.0);
    vec3 from_lean = outward / max(length(outward), 1e-9) - lean;
    float side = (1.0 - dot(lean, lean)) / dot(from_lean, from_lean);
    vec3 mean = earth_ring_w_m2 / (2.0 * PI * radius_rad * width_rad);
    // Near white it would lose its colour.
    return mean * under_ceiling(3.0 * mean.r) * profile * side;
}

// `stars` is the radiance of what lies behind them both.
vec3 sky_radiance(vec3 direction, float pixel_rad, vec3 stars) {
    float apart = distance(direction, earth_direction);
    vec3 earth = (earth_face(direction, pixel_rad) + earth_limb(direction, pixel_rad)) * under_ceiling(earth_irradiance_w_m2 / PI);
    vec3 sun = sun_irradiance_w_m2 > 0.0 ? sun_disc(direction, pixel_rad) : vec3(0.0);
    return earth + earth_ring(direction, pixel_rad) + sun * past_disc(apart, earth_shadow_radius_rad, pixel_rad)
        + stars * past_disc(apart, earth_radius_rad, pixel_rad);
}
