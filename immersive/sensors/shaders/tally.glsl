// Counts pixels into the BINS bins of COUNTS: first within the work group, which takes 64 x 64 of them.

layout(local_size_x = 16, local_size_y = 16) in;

shared uint own_counts[BINS];

int bin_of(ivec3 pixel);

void tally(ivec2 size) {
    for (uint i = gl_LocalInvocationIndex; i < BINS; i += 256u) own_counts[i] = 0u;
    barrier();
    for (int i = 0; i < 16; ++i) {
        ivec2 pixel = ivec2(64u * gl_WorkGroupID.xy + gl_LocalInvocationID.xy) + 16 * ivec2(i & 3, i >> 2);
        if (all(lessThan(pixel, size))) atomicAdd(own_counts[clamp(bin_of(ivec3(pixel, 0)), 0, BINS - 1)], 1u);
    }
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < BINS; i += 256u) {
        if (own_counts[i] > 0u) atomicAdd(COUNTS[i], own_counts[i]);
    }
}
