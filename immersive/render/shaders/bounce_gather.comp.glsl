// Sunlight that reaches each probe by way of other ground. On each bearing the skyline is built
// outward, and each rise of it adds the light of the ground that made it. No view takes part.
#include "probes.glsl"
#include "reflectance.glsl"
#include "relief.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(location = 0) uniform ivec4 job;  // x: level, or -1 if each tile has its own
layout(std430, binding = 0) readonly buffer Tiles { ivec2 tiles[]; };  // With its own level, a tile takes two.
layout(binding = 0) writeonly uniform image2DArray bounce_image;

const float GROWTH = 1.29 + 3.0 * BOUNCE_RISE;
const float LEAST_STRIDE = 0.3 * BOUNCE_RISE;
const int MAX_STEPS = 24 + int(1.4 / BOUNCE_RISE);
const float FARTHEST_M = 1e5;
// Slopes that light one another do so at about this cosine.
const float TYPICAL_COSINE = 0.3;

shared vec4 gathered[64];
int own_level;

// The probes' means are smoother, but near by they would smear a lit rim over its hidden side.
float caught_at(vec2 offset_m, int level, float range_m, vec3 sun) {
    if (range_m * levels[level].z > 24.0 * PROBE_TEXELS) return textureLod(sunlit, level_uv(offset_m, level), 0.0).x;
    Ground ground = ground_at(offset_m, Detail(level, 0.0));
    return max(dot(ground.normal, sun), 0.0) * sun_visible(asin(sun.z), ground.skyline_rad) * luminance(drape_at(offset_m, Detail(level, 0.0)));
}

vec4 light_on_bearing(ivec2 probe, int bearing) {
    vec2 offset_m = probe_offset_m(probe, own_level);
    vec3 sun = sun_direction * axes_at(offset_m);
    vec2 lean = texelFetch(sunlit, probe_texel(probe, own_level), 0).zw;
    vec3 normal = vec3(lean, sqrt(1.0 - dot(lean, lean)));
    float probe_m = PROBE_TEXELS * level_spacing_m(own_level);
    float eye_m = height_m(offset_m, own_level) + 0.02 * probe_m;
    float angle = 2.0 * PI * (float(bearing) + 0.5) / BOUNCE_BEARINGS;
    vec2 along = vec2(cos(angle), sin(angle));
    float slope = -dot(lean, along) / normal.z;
    float highest = slope * inversesqrt(1.0 + slope * slope);  // A sine.
    vec3 light = vec3(0.0);  // Its sum, then its level and upward components.
    int level = own_level;
    // Bearings start at different distances, so that their steps do not line up in rings.
    float last_m = 0.5 * probe_m * pow(GROWTH, fract(0.618034 * float(bearing))), stride = GROWTH - 1.0;
    float rate = 0.0;  // Of the last rise, for each unit of stride.
    for (int i = 0; i < MAX_STEPS && last_m < max(FARTHEST_M, 8.0 * probe_m); ++i) {
        float t_m = last_m * (1.0 + stride);
        vec2 there_m = offset_m + t_m * along;
        if (level < root_level && t_m * levels[level].z > 0.45 * LEVEL_TEXELS) ++level;
        while (level < root_level && !level_holds(there_m, level)) ++level;
        if (!level_holds(there_m, level)) break;
        float tangent = (height_m(there_m, level) - eye_m) / t_m - t_m / (2.0 * body_radius_m);
        float sine = tangent * inversesqrt(1.0 + tangent * tangent), rise = sine - highest;
        // Under a low Sun only rims are lit: a step over a crest, or up too much sky, is taken again.
        bool over_crest = rise < 0.5 * rate * stride && rate * stride > 0.2 * BOUNCE_RISE;
        if (stride > LEAST_STRIDE && (rise > 2.0 * BOUNCE_RISE || over_crest)) {
            stride *= 0.4;
            continue;
        }
        if (rise > 0.0) {
            float middle = 0.5 * (sine + highest), middle_m = 0.5 * (last_m + t_m);
            light += caught_at(offset_m + middle_m * along, level, middle_m, sun) * rise * vec3(1.0, sqrt(1.0 - middle * middle), middle);
            highest = sine;
        }
        rate = max(rise, 0.0) / stride;
        stride = rise > 0.0 ? clamp(stride * min(BOUNCE_RISE / rise, 1.5), 0.9 * LEAST_STRIDE, GROWTH - 1.0) : GROWTH - 1.0;
        last_m = t_m;
    }
    if (light.x < 1e-12) return vec4(0.0);
    vec3 vector = vec3(light.y * along, light.z);
    float cos_phase = -dot(sun, normalize(vector));
    float reflectance = luminance(ground_reflectance(vec3(1.0), TYPICAL_COSINE, TYPICAL_COSINE, min(cos_phase, 0.97)));
    return reflectance * vec4(max(dot(normal, vector), 0.0), vector.xy, light.x);
}

// A work group is a row of eight probes; its rows share out the bearings.
void main() {
    uint index = job.x < 0 ? 2u * gl_WorkGroupID.z : gl_WorkGroupID.z;
    own_level = job.x < 0 ? tiles[index + 1u].x : job.x;
    ivec2 probe = tiles[index] * TILE_PROBES + ivec2(gl_GlobalInvocationID.x, gl_WorkGroupID.y);
    vec4 sum = vec4(0.0);
    for (int i = int(gl_LocalInvocationID.y); i < BOUNCE_BEARINGS; i += 8) sum += light_on_bearing(probe, i);
    gathered[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationID.y != 0u) return;
    for (uint row = 1u; row < 8u; ++row) sum += gathered[8u * row + gl_LocalInvocationID.x];
    imageStore(bounce_image, probe_texel(probe, own_level), sum * (BOUNCE_SCALE * 2.0 * PI / BOUNCE_BEARINGS));
}
