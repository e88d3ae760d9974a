// How many pixels would have each rate. It reads the pinhole picture, as the lens cannot be applied
// until the exposure's time is known.
#define BINS RATE_BINS
#define COUNTS rate_counts
#include "exposure.glsl"
#include "optics.glsl"
#include "tally.glsl"

layout(location = 0) uniform ivec4 job;  // xy: the frame's size
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray radiances;

int bin_of(ivec3 pixel) {
    vec2 uv = (vec2(pixel.xy) + 0.5) / vec2(job.xy), tangents = mix(frustum.xw, frustum.yz, uv);
    vec3 rates = electrons_from_radiance * textureLod(radiances, vec3(uv, 0.0), 0.0).rgb;
    return int(16.0 * (log2(max(through_filter(rates, pixel.xy) * falloff(tangents), 1e-9)) + 16.0));
}

void main() { tally(job.xy); }
