// What shutter.comp.glsl has decided for this frame. It stays on the GPU, so that nothing waits for it.

const int RATE_BINS = 1024;  // Sixteenths of an octave, from 2^-16 e-/s.

layout(std430, binding = 1) buffer Exposure {
    uvec4 strikes[2];  // For protons and electrons: a dispatch, and their count.
    float exposure_s;
    float followed_s;  // The meter's choice so far.
    uint rate_counts[RATE_BINS];
};
