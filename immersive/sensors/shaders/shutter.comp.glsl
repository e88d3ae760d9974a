// Chooses the exposure's time, and how many particles strike in it. It empties the meter's counts.
#include "detector.glsl"

layout(local_size_x = 256) in;
layout(std430, binding = 0) writeonly buffer Report { float reported_s; };

shared uint counts[RATE_BINS];

float rate_e_s(float bin) { return exp2(bin / 16.0 - 16.0); }

// The halos are yet to come. They add about their energy times the mean, which the Sun can make large.
float metered_s() {
    uint total = 0u, below = 0u;
    float sum_e_s = 0.0;
    for (int i = 0; i < RATE_BINS; ++i) {
        total += counts[i];
        sum_e_s += float(counts[i]) * rate_e_s(float(i) + 0.5);
    }
    float wanted = metered_share * float(total);
    int bin = 0;
    while (bin < RATE_BINS - 1 && float(below + counts[bin]) < wanted) below += counts[bin++];
    float direct_e_s = rate_e_s(float(bin) + (wanted - float(below)) / max(float(counts[bin]), 1.0));
    return clamp(target_e / (direct_e_s + halo_energy * sum_e_s / float(total) + dark_e_s), limits_s.x, limits_s.y);
}

void main() {
    for (uint i = gl_LocalInvocationID.x; i < RATE_BINS; i += 256u) {
        counts[i] = rate_counts[i];
        rate_counts[i] = 0u;
    }
    barrier();
    if (gl_LocalInvocationID.x != 0u) return;
    float time_s = given_s;
    if (adapting > 0.0) {
        time_s = metered_s();
        if (adapting < 1.0) time_s = followed_s * pow(time_s / followed_s, adapting);
        followed_s = time_s;
    }
    reported_s = exposure_s = time_s * brighter;
    for (uint kind = 0u; kind < 2u; ++kind) {
        uint count = uint(poisson(min(strikes_s[kind] * exposure_s, most_strikes), draws(kind, STRIKES)));
        strikes[kind] = uvec4((count + 63u) / 64u, 1u, 1u, count);
    }
}
