// Loose soil as the solver has it, in its plot's frame, and the sheets of metal that hold it.
#include "common.glsl"
#include "hash.glsl"

struct Particle {
    vec3 position_m;
    float radius_m;
    vec3 velocity_m_s;
    uint id;
};

// See scene/loose_soil.py.
struct Puff {
    vec3 position_m;
    float age_s;
    vec3 velocity_m_s;
    float spread_m_s;
    float lowest_m;
    float area_m2;
    float left_s;
    uint seed;
};

layout(std430, binding = STORAGE_LOOSE) readonly buffer Loose {
    Puff puffs[MAX_PUFFS];
    float aloft_s[MAX_GRAINS];
    Particle particles[];
};

layout(std140, binding = BLOCK_LOOSE) uniform LooseSettings {
    mat3x4 plot_rows;  // Of render_from_plot.
    mat3x4 body_rows;  // Of body_from_plot's rotation.
    int particle_count;
    int puff_count;
    int sheet_count;
    uint picture;  // Differs from one picture to the next.
    uint first_vertex;
    uint grain_lod;
    int motes;  // For each puff, or particle that is falling.
    int loose_pad;
    float usual_radius_m;
    float gravity_m_s2;
    mat3x4 sheets[MAX_SHEETS];  // The middle; then each side's direction and half length.
};

vec3 render_from_plot(vec3 at_m) { return vec4(at_m, 1.0) * plot_rows; }

// 0 for soil that lies on something, and 1 once it has fallen apart.
float looseness(int particle) { return smoothstep(0.02, 0.2, aloft_s[particle]); }

vec3 random_direction(vec2 luck) {
    float z = 2.0 * luck.x - 1.0, turn = 6.2831853 * luck.y;
    return vec3(sqrt(1.0 - z * z) * vec2(cos(turn), sin(turn)), z);
}

vec3 sheet_normal(int sheet) { return cross(sheets[sheet][1].xyz, sheets[sheet][2].xyz); }

// x: how far a point is past a sheet's nearest edge, along the sheet; y: how far it is off its plane.
vec2 sheet_place_m(int sheet, vec3 at_m) {
    mat3x4 s = sheets[sheet];
    at_m -= s[0].xyz;
    return vec2(max(abs(dot(at_m, s[1].xyz)) - s[1].w, abs(dot(at_m, s[2].xyz)) - s[2].w), dot(at_m, sheet_normal(sheet)));
}

bool crosses_sheet(int sheet, vec3 from_m, vec3 to_m, float margin_m) {
    float before_m = sheet_place_m(sheet, from_m).y, after_m = sheet_place_m(sheet, to_m).y;
    return before_m * after_m < 0.0 && sheet_place_m(sheet, mix(from_m, to_m, before_m / (before_m - after_m))).x < margin_m;
}
