// How many pixels have each rate, in sixteenths of an octave from 2^-16 e-/s.
#define BINS 1024
#include "tally.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray rates;

int bin_of(ivec3 pixel) { return int(16.0 * (log2(max(texelFetch(rates, pixel, 0).x, 1e-9)) + 16.0)); }

void main() { tally(textureSize(rates, 0).xy); }
