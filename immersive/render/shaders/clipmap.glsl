// The clipmap's chart and levels. docs/architecture.md derives the formulas.
// "Offsets" are chart metres from the origin; "points" are in the render frame.
// A small body has no chart. Its origin is whole steps of `base_spacing_m` in `origin_texel` and
// `origin_height`, and `origin_p.x` is the size of a texel of its coarsest blocks.
#include "common.glsl"

layout(std140, binding = BLOCK_CLIPMAP) uniform Clipmap {
    ivec2 origin_texel;  // In texels of level 0.
    int origin_height;   // In height steps.
    int first_patch_vertex;
    int finest_level;
    int coarsest_level;
    int finest_mesh_level;
    int root_level;      // Levels from here up have no parent.
    vec2 origin_p;       // Chart position over the body's diameter.
    float body_radius_m;
    float base_spacing_m;
    vec3 origin_up;
    float origin_radius_m;
    vec2 focus_offset_m;
    float focus_distance_m;
    float cascades_from_m;  // Nearer points get no finer shadows.
    vec3 body_centre_m;
    float origin_lift_m;  // A high eye takes the origin up with it, or what is near it would shake.
    vec4 levels[MAX_LEVELS];   // xy: the origin in the texture, in texels; z: texels per metre; w: reach in metres
    ivec4 windows[MAX_LEVELS]; // xy: the lowest texel held; z: whether any is
};

layout(binding = TEXTURE_HEIGHTS) uniform isampler2DArray heights;

// Where a level's mesh morphs into its parent's, in cells from the focus: after the farthest that
// its hole reaches, and before its nearest edge.
const float MORPH_START = 0.33 * PATCHES * PATCH_CELLS;
const float MORPH_END = (PATCHES / 2 - 1) * PATCH_CELLS - 1.0;

float level_spacing_m(int level) { return base_spacing_m * float(1 << level); }

int height_at(ivec2 texel, int level) {
    return texelFetch(heights, ivec3(texel & (LEVEL_TEXELS - 1), level), 0).x;
}

float above_origin_m(int height) { return float(height - origin_height) * HEIGHT_STEP_M; }

// Integer arithmetic gives a place the same bits on every level, so that the mesh is watertight.
vec2 texel_offset_m(ivec2 texel, int level) {
    return vec2((texel << level) - origin_texel) * base_spacing_m;
}

vec3 up_at(vec2 p) { return vec3(2.0 * p, 1.0 - dot(p, p)) / (1.0 + dot(p, p)); }

// Both conversions work on differences, which keep their precision near the origin.
vec3 point_from_chart(vec2 offset_m, float above_m) {
    vec2 dp = offset_m / (2.0 * body_radius_m);
    float q0 = 1.0 + dot(origin_p, origin_p);
    float dq = dot(2.0 * origin_p + dp, dp);
    vec3 turn = 2.0 * vec3(dp * q0 - origin_p * dq, -dq) / (q0 * (q0 + dq));
    return (origin_radius_m + above_m) * turn + (above_m - origin_lift_m) * origin_up;
}

// xy: the offset; z: metres above the origin's height.
vec3 chart_from_point(vec3 point_m) {
    vec3 origin_m = origin_radius_m * origin_up;
    point_m += origin_lift_m * origin_up;
    float above_m = dot(2.0 * origin_m + point_m, point_m)
        / (length(origin_m + point_m) + origin_radius_m);
    float growth_m = above_m + point_m.z;
    vec2 offset_m = 2.0 * body_radius_m * (point_m.xy - origin_p * growth_m)
        / (origin_radius_m + origin_m.z + growth_m);
    return vec3(offset_m, above_m);
}

// Columns: the chart's x and y directions on the ground, and up.
mat3 level_axes(vec3 up) {
    vec3 lean = (up + vec3(0, 0, 1)) / (1.0 + up.z);
    return mat3(vec3(1, 0, 0) - up.x * lean, vec3(0, 1, 0) - up.y * lean, up);
}

// The same, for a vertical that may point anywhere.
mat3 any_axes(vec3 up) { return up.z > -0.5 ? level_axes(up) : -level_axes(-up); }

// The distance that chooses a level of detail.
float focus_range_m(vec2 offset_m) {
    return max(largest(abs(offset_m - focus_offset_m)), focus_distance_m);
}
