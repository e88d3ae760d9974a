// Samples to pixels along one axis, through the point spread function.
#include "image_pass.glsl"
#include "optics.glsl"

layout(location = 0) uniform ivec4 job;  // x: the axis; y: how many samples beyond a pixel count
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray samples;
layout(std430, binding = 0) readonly buffer Weights { float weights[]; };

vec4 result_at(ivec3 texel) {
    ivec3 along = ivec3(1 - job.x, job.x, 0), last = textureSize(samples, 0) - 1;
    int count = int(supersampling);
    ivec3 first = texel + along * (texel * (count - 1) - job.y);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < count + 2 * job.y; ++i) {
        sum += weights[i] * texelFetch(samples, clamp(first + i * along, ivec3(0), last), 0);
    }
    return sum;
}
