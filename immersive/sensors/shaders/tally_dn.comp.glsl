// How many pixels have each 256th of the ADC's range.
layout(std430, binding = 0) buffer Counts { uint counts[]; };
#define BINS 256
#define COUNTS counts
#include "tally.glsl"

layout(location = 0) uniform ivec4 job;  // x: the ADC's bits
layout(binding = TEXTURE_INPUT_0) uniform usampler2DArray dns;

int bin_of(ivec3 pixel) { return int(texelFetch(dns, pixel, 0).x << 8 >> job.x); }

void main() { tally(textureSize(dns, 0).xy); }
