// Lights each pattern from one bearing, with cast shadows, at four elevations. Light, unlike slope
// or skyline, can be averaged, so the pattern fades with distance and keeps its mean brightness.
#include "grain_layers.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(location = 0) uniform vec4 bearing;  // z: the plane
layout(binding = TEXTURE_PATTERNS) uniform sampler2DArray patterns;
layout(binding = 0) writeonly uniform image2DArray grain_image;

vec2 pattern_at(vec2 from) {
    vec2 at = vec2(gl_GlobalInvocationID.xy) + 0.5 + from;
    return textureLod(patterns, vec3(at / GRAIN_TEXELS, gl_GlobalInvocationID.z), 0.0).xy;
}

void main() {
    ivec3 id = ivec3(gl_GlobalInvocationID);
    vec2 here = pattern_at(vec2(0.0));
    vec2 slope = 0.5 * vec2(pattern_at(vec2(1, 0)).x - pattern_at(vec2(-1, 0)).x, pattern_at(vec2(0, 1)).x - pattern_at(vec2(0, -1)).x);
    imageStore(grain_image, ivec3(id.xy, shape_layer(id.z)), vec4(slope, here.y, here.x));
    if (id.z == PATTERN_STONE) return;

    float skyline = -1.0, t = 1.0;
    for (int i = 0; i < 14; ++i, t = 1.22 * t + 0.7) skyline = max(skyline, (pattern_at(t * bearing.xy).x - here.x) / t);
    vec4 lit = smoothstep(-0.04, 0.04, GRAIN_TANGENTS - skyline);
    vec4 facing = max(GRAIN_TANGENTS - dot(slope, bearing.xy), 0.0) / (GRAIN_TANGENTS * sqrt(1.0 + dot(slope, slope)));
    // Soil is porous: its brightest facets are dimmer than a smooth surface's would be.
    vec4 light = lit * facing;
    imageStore(grain_image, ivec3(id.xy, light_layer(id.z, int(bearing.z))), light / (1.0 + 0.22 * light));
}
