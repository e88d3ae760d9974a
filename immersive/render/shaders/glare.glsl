// The veil that the Sun and lamps throw over a view.
#include "lamps.glsl"

struct GlareSource {
    vec3 toward;  // The middle of what the eye sees of it.
    float radius_rad;
    vec3 irradiance_w_m2;
};

// What glare_sources.comp.glsl wrote. A software driver reads it far faster as uniforms.
layout(std140, binding = BLOCK_GLARE) uniform Glare {
    GlareSource glare_sources[2][1 + MAX_LAMPS];  // By view: the Sun, then the lamps.
};

// The CIE's disability glare, as recalled, is L/E = 10/θ³ + 5/θ², with θ in degrees. In full it
// would turn the whole sky grey. These shares of its two terms look like a photograph.
const vec2 VEIL_TERMS = vec2(10.0, 5.0) * vec2(0.15, 0.02);

// Fine rays of uneven length, fixed to the source so that they keep still as the head turns.
// They grow out of an even core, a few radii wide.
float glare_rays(vec3 away, float core_rad) {
    float squared = dot(away, away) + 1e-20;
    vec3 turns = fract(away * inversesqrt(squared) * mat3(2.1, 1.1, -1.4, -2.7, 3.7, 3.0, 5.9, -4.9, 6.8)) - 0.5;
    // Parabolas stand in for sines, which cost a software driver 10 ms a frame.
    vec3 waves = 8.0 * turns * (1.0 - 2.0 * abs(turns));
    return 1.0 + 0.07 * dot(waves, vec3(1.0, 0.9, 0.7)) * squared / (squared + square(core_rad));
}

// Nothing in it is sharper than `blur_rad`.
vec3 veil_w_m2_sr(int view, vec3 direction, float blur_rad) {
    vec3 veil = vec3(0.0);
    int i = 0;
    do {
        GlareSource source = glare_sources[view][i];
        if (source.irradiance_w_m2.g > 0.0) {
            vec3 away = direction - source.toward;
            float chord_squared = dot(away, away), cosine = max(1.0 - 0.5 * chord_squared, 0.0);
            float per_rad = inversesqrt(chord_squared + square(source.radius_rad) + square(blur_rad));
            float per_deg = radians(per_rad);
            float core = VEIL_TERMS.x * per_deg * glare_rays(away, 10.0 * source.radius_rad + 3.0 * blur_rad);
            // The cosines keep the sky black across the Sun.
            veil += source.irradiance_w_m2 * (core + VEIL_TERMS.y) * square(per_deg * square(cosine));
        }
    } while (++i <= lamp_count);
    return veil;
}
