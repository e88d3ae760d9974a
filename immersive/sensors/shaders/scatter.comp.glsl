// A Gaussian blur along one axis, onto a coarser grid. First the pixels are blurred a little onto a
// base grid, which reaches beyond the frame. Then each halo is blurred from that, into its own layer.
#include "image_pass.glsl"
#include "optics.glsl"

layout(location = 0) uniform ivec4 job;  // x: the axis; y: 0 onto the base, 1 onto the halos
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray unblurred;

const float REACH_SIGMAS = 4.5;

vec4 result_at(ivec3 texel) {
    vec4 from = job.y == 0 ? vec4(1.0, 0.0, 0.0, 0.0) : halo_base, to = job.y == 0 ? halo_base : halos[texel.z];
    ivec3 along = ivec3(1 - job.x, job.x, 0), size = textureSize(unblurred, 0);
    ivec3 line = texel * ivec3(along.yx, job.x);
    int count = size[job.x];
    // In the steps of the grid that is read.
    float at = (float(texel[job.x]) - to.w) * to.x / from.x + from.w, sigma = to.y / from.x;
    if (at > float(count) + 4.0 * to.x / from.x) return vec4(0.0);
    vec4 sum = vec4(0.0);
    for (int i = max(int(at - REACH_SIGMAS * sigma), 0), end = min(int(at + REACH_SIGMAS * sigma) + 2, count); i < end; ++i) {
        float sigmas = (float(i) - at) / sigma;
        sum += exp(-0.5 * sigmas * sigmas) * texelFetch(unblurred, line + i * along, 0);
    }
    return sum * (0.39894228 / sigma);
}
