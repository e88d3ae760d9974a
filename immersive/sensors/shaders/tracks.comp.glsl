// One particle an invocation: it crosses the pixels in a straight line, slowing as it goes.
#include "detector.glsl"

layout(local_size_x = 64) in;
layout(location = 0) uniform ivec4 job;      // x: 0 for protons, 1 for electrons
layout(location = 1) uniform vec4 spectrum;  // xy: ln of the least and greatest MeV; z: 1 - the power
layout(binding = 0, r32ui) uniform uimage2DArray track_image;

// For each kind, ln of the stopping power in MeV/um, at even steps of ln MeV.
const int STEPS = 128;
layout(std430, binding = 0) readonly buffer Stopping { float tables[]; };  // ln of the first MeV, the step, the values
// A particle loses no more than this share of its energy in one step.
const float MOST_LOSS = 0.1;

float stopping_mev_um(float mev) {
    int first = job.x * (STEPS + 2);
    float at = clamp((log(mev) - tables[first]) / tables[first + 1], 0.0, float(STEPS) - 1.001);
    return exp(mix(tables[first + 2 + int(at)], tables[first + 3 + int(at)], fract(at)));
}

// Returns the MeV that it loses. Below the table it has under a micrometre to go, and stops.
float cross_pixel(inout float mev, float path_um) {
    float least_mev = exp(tables[job.x * (STEPS + 2)]), lost_mev = 0.0;
    while (path_um > 0.0 && mev > 0.0) {
        float rate = stopping_mev_um(mev), step_um = min(path_um, MOST_LOSS * mev / rate);
        float loss_mev = step_um * stopping_mev_um(mev - 0.5 * rate * step_um);
        if (mev - loss_mev < least_mev) loss_mev = mev;
        lost_mev += loss_mev;
        mev -= loss_mev;
        path_um -= step_um;
    }
    return lost_mev;
}

float drawn_mev(float share) {
    float span = spectrum.y - spectrum.x, tilt = spectrum.z * span;
    if (abs(tilt) < 1e-3) return exp(spectrum.x + share * span);
    // From whichever end keeps the exponential small.
    return exp(tilt < 0.0 ? spectrum.x + log(1.0 - share + share * exp(tilt)) / spectrum.z
                          : spectrum.y + log(share + (1.0 - share) * exp(-tilt)) / spectrum.z);
}

void main() {
    uint index = gl_GlobalInvocationID.x, stream = job.x == 0 ? PROTONS : ELECTRONS;
    if (index >= strikes[job.x].w) return;
    vec4 luck = draws(index, stream);
    ivec2 size = imageSize(track_image).xy;
    // Of particles from all sides alike, a flat face catches each in proportion to its cosine.
    float bearing = 6.2831853 * (luck.w - 0.5), mev = drawn_mev(draws(index, stream + 1u).x);
    vec2 px_um = sqrt(1.0 - luck.z) * vec2(cos(bearing), sin(bearing)) / pixel_um.xy;
    float whole_um = pixel_um.z / sqrt(luck.z), done_um = 0.0;

    vec2 start = luck.xy * vec2(size), each_um = 1.0 / max(abs(px_um), 1e-12);
    vec2 next_um = each_um * mix(fract(start), 1.0 - fract(start), greaterThan(px_um, vec2(0.0)));
    ivec2 pixel = ivec2(start);
    while (mev > 0.0 && done_um < whole_um && all(greaterThanEqual(pixel, ivec2(0))) && all(lessThan(pixel, size))) {
        float until_um = min(min(next_um.x, next_um.y), whole_um);
        imageAtomicAdd(track_image, ivec3(pixel, 0), uint(cross_pixel(mev, until_um - done_um) * pairs_per_mev + 0.5));
        vec2 axis = next_um.x < next_um.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        pixel += ivec2(axis * sign(px_um));
        next_um += axis * each_um;
        done_um = until_um;
    }
}
