// A picture, shrunk into the planes of BT.601 video. Each invocation fills whole words: 8 x 2 pixels.
layout(local_size_x = 8, local_size_y = 8) in;

layout(location = 0) uniform ivec4 size;  // xy: of the video; z: taps along each side of a pixel
layout(location = 1) uniform vec4 crop;   // The top left in the picture, and its texels for a pixel.
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray picture;
layout(std430, binding = 0) writeonly buffer Planes { uint words[]; };

vec3 shrunk(ivec2 pixel) {
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < size.z * size.z; ++tap) {
        vec2 at = vec2(pixel) + (vec2(tap % size.z, tap / size.z) + 0.5) / float(size.z);
        sum += texelFetch(picture, ivec3(crop.xy + crop.z * vec2(at.x, -at.y), 0), 0).rgb;
    }
    return sum / float(size.z * size.z);
}

uint byte_of(vec3 color, vec3 weights, float offset) {
    return uint(dot(color, weights) + offset + 0.5);
}

void main() {
    ivec2 corner = ivec2(gl_GlobalInvocationID.xy) * ivec2(8, 2);
    if (any(greaterThanEqual(corner, size.xy))) return;
    uvec2 chroma = uvec2(0u);
    for (int word = 0; word < 2; ++word) {
        uvec2 luma = uvec2(0u);
        for (int pair = 0; pair < 2; ++pair) {
            vec3 mean = vec3(0.0);
            for (int side = 0; side < 2; ++side) {
                int x = 2 * pair + side;
                vec3 upper = shrunk(corner + ivec2(4 * word + x, 0)), lower = shrunk(corner + ivec2(4 * word + x, 1));
                const vec3 LUMA = vec3(65.481, 128.553, 24.966);
                luma |= uvec2(byte_of(upper, LUMA, 16.0), byte_of(lower, LUMA, 16.0)) << (8 * x);
                mean += 0.25 * (upper + lower);
            }
            uint u = byte_of(mean, vec3(-37.797, -74.203, 112.0), 128.0), v = byte_of(mean, vec3(112.0, -93.786, -18.214), 128.0);
            chroma |= uvec2(u, v) << (8 * (2 * word + pair));
        }
        int first = (corner.y * size.x + corner.x) / 4 + word;
        words[first] = luma.x;
        words[first + size.x / 4] = luma.y;
    }
    int area = size.x * size.y, own = (corner.y / 2 * size.x + corner.x) / 8;
    words[area / 4 + own] = chroma.x;
    words[area / 4 + area / 16 + own] = chroma.y;
}
