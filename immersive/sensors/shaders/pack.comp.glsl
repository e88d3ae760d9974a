// The picture as bytes without gaps, top row first. An invocation packs four pixels.
#include "develop.glsl"

layout(local_size_x = 512) in;  // So that the largest picture takes no more than 65,535 groups.
layout(location = 3) uniform ivec4 job;  // x: bytes a pixel, 1 or 3
layout(std430, binding = 0) writeonly buffer Bytes { uint words[]; };

vec3 level(uint index) {
    ivec2 size = textureSize(dns, 0).xy;
    return developed(ivec2(int(index) % size.x, min(int(index) / size.x, size.y - 1)));
}

void main() {
    uint quad = gl_GlobalInvocationID.x;
    ivec2 size = textureSize(dns, 0).xy;
    if (4u * quad >= uint(size.x * size.y)) return;
    vec3 a = level(4u * quad), b = level(4u * quad + 1u), c = level(4u * quad + 2u), d = level(4u * quad + 3u);
    if (job.x == 1) {
        words[quad] = packUnorm4x8(vec4(a.g, b.g, c.g, d.g));
    } else {
        words[3u * quad] = packUnorm4x8(vec4(a, b.r));
        words[3u * quad + 1u] = packUnorm4x8(vec4(b.gb, c.rg));
        words[3u * quad + 2u] = packUnorm4x8(vec4(c.b, d));
    }
}
