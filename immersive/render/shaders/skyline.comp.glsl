// The skyline on a light's bearing, for each texel of some tiles of one level, or of some blocks.
//
// A texel marches only 2 * NEAR_STEPS texels. What lies beyond, its parents have found: it goes
// to where they saw their skyline and measures that crest again, along its own ray and in the
// finest heights held there. So a ridge 200 km away costs a few samples and loses no sharpness.
#include "clipmap.glsl"
#include "skyline_texel.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(location = 0) uniform ivec4 job;  // x: level, or -1 for blocks; y: 1 to leave what children read
layout(location = 1) uniform vec4 light; // xyz: toward it; w: the farthest that ground can block it
layout(std430, binding = 0) readonly buffer Tiles { ivec2 tiles[]; };  // A block takes two: the second is its level.
layout(binding = 0, rgba16) uniform image2DArray skyline_image;

// The great circle from this texel toward the light.
int start_level;
ivec2 start_texel;
int start_height;
vec2 start_p;
vec2 heading;
vec3 bend;

// Chart metres from the start. `t_m` is the diameter times the tangent of half the angle.
vec2 ray_offset_m(float t_m) {
    float u = t_m / (2.0 * body_radius_m);
    return 2.0 * t_m * (heading - u * start_p) / (bend.x + u * (bend.y + u * bend.z));
}

// A level's heights as seen from the start.
struct Source {
    int level;
    vec2 start;  // In texels from the window's corner.
    vec2 corner; // That corner in the texture.
    float per_m;
};

Source source_for(int level) {
    int finer = start_level - level;
    ivec2 whole = finer >= 0 ? start_texel << finer : start_texel >> -finer;
    vec2 part = finer >= 0 ? vec2(0.0) : vec2(start_texel - (whole << -finer)) * exp2(float(finer));
    ivec2 corner = windows[level].xy;
    return Source(
        level, vec2(whole - corner) + part, vec2(corner & (LEVEL_TEXELS - 1)), levels[level].z);
}

bool holds(Source source, vec2 offset_m) {
    vec2 at = source.start + offset_m * source.per_m;
    return windows[source.level].z != 0 && largest(abs(at - 0.5 * LEVEL_TEXELS)) < 0.5 * LEVEL_TEXELS - 2.0;
}

// The finest level, from `level` up, that holds a stretch of the ray.
Source source_over(int level, float from_m, float to_m) {
    vec2 a_m = ray_offset_m(from_m), b_m = ray_offset_m(to_m);
    Source source = source_for(level);
    while (source.level < max(root_level, start_level) && !(holds(source, a_m) && holds(source, b_m))) {
        source = source_for(source.level + 1);
    }
    return source;
}

// x: the tangent of the ground's elevation, true to the sphere; y: its distance.
vec2 sight(Source source, float t_m) {
    vec2 at = clamp(source.start + ray_offset_m(t_m) * source.per_m, 0.0, LEVEL_TEXELS - 1.0);
    vec2 whole = floor(at), part = at - whole;
    vec3 uv = vec3((source.corner + whole + 1.0) / LEVEL_TEXELS, source.level);
    vec4 corners = vec4(textureGather(heights, uv) - start_height);
    vec2 rows = mix(corners.wx, corners.zy, part.x);
    float rise_m = mix(rows.x, rows.y, part.y) * HEIGHT_STEP_M;
    float u = t_m / (2.0 * body_radius_m);
    float radius_m = body_radius_m + float(start_height) * HEIGHT_STEP_M + rise_m;
    return vec2(rise_m * (1.0 + u * u) / (2.0 * u * radius_m) - u, t_m);
}

vec2 higher(vec2 a, vec2 b) { return b.x > a.x ? b : a; }

// Samples `count` places `step_m` apart, then closes in on the highest.
vec2 crest(Source source, float from_m, float step_m, int count, int halvings) {
    vec2 best = vec2(-1e9, from_m);
    for (int i = 0; i < count; ++i) best = higher(best, sight(source, from_m + float(i) * step_m));
    for (int i = 0; i < halvings; ++i) {
        step_m *= 0.5;
        float middle_m = best.y;
        best = higher(best, sight(source, max(middle_m - step_m, from_m)));
        best = higher(best, sight(source, middle_m + step_m));
    }
    return best;
}

vec2 inherited(float spacing_m, vec2 along) {
    vec2 best = vec2(-1e9, spacing_m);
    vec4 tried_m = vec4(-1e9);
    for (int i = 0; i < 4; ++i) {
        ivec2 parent = (start_texel >> 1) + ivec2(i & 1, i >> 1);
        parent = min(parent, windows[start_level + 1].xy + LEVEL_TEXELS - 1);
        float stored = imageLoad(skyline_image, ivec3(parent & (LEVEL_TEXELS - 1), start_level + 1)).z;
        float t_m = unpack_distance_m(stored) + dot(vec2(2 * parent - start_texel), along) * spacing_m;
        t_m = max(t_m, NEAR_STEPS * spacing_m);
        // No level can hold the place unless it is about this coarse.
        int guess = int(log2(t_m / (LEVEL_TEXELS * base_spacing_m)) + 0.5);
        float step_m = max(spacing_m, t_m / LEVEL_TEXELS);
        if (any(lessThan(abs(tried_m - t_m), vec4(2.0 * step_m)))) continue;
        tried_m = vec4(t_m, tried_m.xyz);
        Source source = source_over(
            clamp(guess, max(start_level - FINER_LEVELS, 0), root_level), t_m - 3.0 * step_m, t_m + 3.0 * step_m);
        best = higher(best, crest(source, t_m - 2.0 * step_m, step_m, 5, 2));
    }
    return best;
}

void main() {
    ivec3 id = ivec3(gl_GlobalInvocationID);
    int level = start_level = job.x < 0 ? tiles[2 * id.z + 1].x : job.x;
    start_texel = (job.x < 0 ? tiles[2 * id.z] * SOIL_BLOCK_TEXELS : tiles[id.z] * TILE_TEXELS) + id.xy;
    start_height = height_at(start_texel, level);
    start_p = vec2(start_texel) * level_spacing_m(level) / (2.0 * body_radius_m);
    vec3 up = up_at(start_p);
    vec3 bearing = light.xyz - dot(light.xyz, up) * up;
    bearing = dot(bearing, bearing) > 1e-6 ? normalize(bearing) : level_axes(up)[0];
    heading = bearing.xy - start_p * bearing.z;
    bend = vec3(1.0 + up.z, 2.0 * bearing.z, 1.0 - up.z);

    float ground_per_chart = 0.5 * (1.0 + up.z);
    float spacing_m = level_spacing_m(level) * ground_per_chart;
    float near_m = NEAR_STEPS * spacing_m;
    Source own = source_over(level, -spacing_m, near_m);
    vec2 close = crest(own, 0.5 * spacing_m, spacing_m, CLOSE_STEPS, 1);
    // The first step finds the slope half a texel on, which would let light creep over every crest.
    float slope = 0.5 * (sight(own, 0.5 * spacing_m).x + sight(own, -0.5 * spacing_m).x);
    close = higher(close, vec2(slope, 0.5 * spacing_m));
    vec2 near = crest(own, (CLOSE_STEPS + 0.5) * spacing_m, spacing_m, NEAR_STEPS - CLOSE_STEPS, 2);

    float end_m = level < root_level ? 2.0 * near_m : max(2.0 * near_m, light.w);
    Source source = source_over(max(level - FINER_LEVELS, 0), near_m, end_m);
    float step_m = max(ground_per_chart / source.per_m, end_m / LEVEL_TEXELS);
    vec2 far = crest(source, near_m, step_m, int((end_m - near_m) / step_m + 1.5), 2);
    if (level < root_level) far = higher(far, inherited(spacing_m, normalize(heading)));

    vec2 beyond = higher(near, far), skyline = higher(close, beyond);
    ivec3 texel = ivec3(start_texel & (LEVEL_TEXELS - 1), level);
    float for_children = job.y != 0 ? imageLoad(skyline_image, texel).z : pack_distance(far.y);
    imageStore(skyline_image, texel, vec4(pack_tangent(skyline.x), pack_distance(skyline.y), for_children, pack_tangent(beyond.x)));
}
