// Writes newly made tiles or blocks into the toroidal textures, and derives their normals.
#include "clipmap.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(location = 0) uniform ivec4 job;  // x: a square's side; y: its planes; z: the first word
layout(std430, binding = 0) readonly buffer Squares { ivec4 squares[]; };  // z: level
layout(std430, binding = 1) readonly buffer Staging { int staged[]; };
layout(binding = 0) writeonly uniform iimage2DArray height_image;
layout(binding = 1) writeonly uniform image2DArray normal_image;
layout(binding = IMAGE_DRAPE) writeonly uniform image2DArray drape_image;

void main() {
    ivec3 id = ivec3(gl_GlobalInvocationID);
    int side = job.x + 2, level = squares[id.z].z;
    int at = job.z + (job.y * id.z * side + id.y + 1) * side + id.x + 1;
    ivec2 texel = squares[id.z].xy * job.x + id.xy;
    float spacing_m = level_spacing_m(level);

    vec2 p = vec2(texel) * spacing_m / (2.0 * body_radius_m);
    float ground_spacing_m = spacing_m / (1.0 + dot(p, p))
        * (1.0 + float(staged[at]) * HEIGHT_STEP_M / body_radius_m);
    vec2 rise_m = vec2(staged[at + 1] - staged[at - 1], staged[at + side] - staged[at - side])
        * HEIGHT_STEP_M;
    vec3 normal = normalize(vec3(-rise_m, 2.0 * ground_spacing_m));
    vec2 brightness_and_sign = unpackUnorm2x16(uint(staged[at + side * side]));

    ivec3 place = ivec3(texel & (LEVEL_TEXELS - 1), level);
    imageStore(height_image, place, ivec4(staged[at]));
    imageStore(normal_image, place, vec4(0.5 + 0.5 * normal.xy, brightness_and_sign));
    if (DRAPED != 0 && job.y > 2) {
        ivec3 roots = (ivec3(staged[at + 2 * side * side]) >> ivec3(0, 10, 20)) & 1023;
        imageStore(drape_image, place, vec4(vec3(roots) / 1023.0, 0.0));
    }
}
