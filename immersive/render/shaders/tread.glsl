// The grain of disturbed soil: clods where it was dug, and the treads of boots and wheels.
#include "grain.glsl"
#include "ground.glsl"

struct Tread {
    ivec2 centre;         // On the chart, in height steps.
    vec2 forward;         // True metres for each of the chart's.
    float half_length_m;  // 0 for a wheel.
    float half_width_m;
    float bends;
    float phase;
};

layout(std430, binding = STORAGE_TREADS) readonly buffer Treads { Tread treads[]; };

// Ribs are trapezoids. Lengths are in pitches.
const float RIB_WALL = 0.16, RIB_EDGE = 0.25 - 0.5 * RIB_WALL;
const float CHEVRON_SWEEP = 0.6;

float rib_height(float x) { return clamp((abs(fract(x) - 0.5) - 0.25) / RIB_WALL + 0.5, 0.0, 1.0); }

// Where light from -x that ends at x would have met the ribs' floor. It stands still in a shadow,
// so its mean slope over a pixel is the light there, filtered exactly.
float light_up_to(float x, float shadow) {
    return max(x + shadow * rib_height(x), floor(x - RIB_EDGE) + RIB_EDGE + shadow);
}

// Two waves from -1 to 1, some tenths of a metre long, that are fixed to the chart.
vec2 unevenness(vec2 offset_m) {
    vec2 turns = (vec2(origin_texel & (int(16.0 / base_spacing_m) - 1)) * base_spacing_m + offset_m) / 16.0;
    vec2 first = sin(2.0 * PI * fract(turns * mat2(23, 41, -47, 17)));
    return sin(2.0 * PI * fract(turns * mat2(67, -29, 37, 79)) + 2.0 * first);
}

void add_tread(inout Grain grain, Tread tread, vec2 offset_m, vec2 along_m, vec2 across_m, float sun_sine, vec2 sun) {
    vec2 left = vec2(-tread.forward.y, tread.forward.x);
    vec2 at_m = offset_m - vec2(tread.centre - origin_texel * int(base_spacing_m / HEIGHT_STEP_M)) * HEIGHT_STEP_M;
    at_m = vec2(dot(at_m, tread.forward), dot(at_m, left));
    at_m += tread.bends * at_m.x * vec2(at_m.y, -0.5 * at_m.x);

    // A sole is an oblong with round ends, as in soil_marks.py, and a wheel has chevrons.
    bool boot = tread.half_length_m > 0.0;
    float half_m = tread.half_width_m, end_m = 0.0;
    if (boot) {
        half_m *= 1.0 + 0.09 * clamp(at_m.x / tread.half_length_m, -1.0, 1.0);
        end_m = max(abs(at_m.x) - tread.half_length_m + half_m, 0.0);
    }
    float within_m = half_m - length(vec2(end_m, at_m.y)) + 2.0 * grain.height_m;
    float pressed = smoothstep(0.0, 0.008, within_m), ribbed = smoothstep(0.005, 0.011, within_m);
    float sweep = boot ? 0.0 : CHEVRON_SWEEP * sign(at_m.y), pitch_m = boot ? BOOT_PITCH_M : WHEEL_PITCH_M;
    if (!boot) ribbed *= smoothstep(0.0, 0.012, abs(at_m.y));  // Its two halves are staggered.
    vec2 rate = (tread.forward + sweep * left) / pitch_m;
    // Clods fray the ribs, and some have crumbled.
    vec2 uneven = unevenness(offset_m);
    float x = (at_m.x + sweep * at_m.y + (boot ? 0.8 : 1.4) * grain.height_m + 0.03 * pitch_m * uneven.x) / pitch_m + tread.phase + (sweep < 0.0 ? 0.5 : 0.0);
    float toward = -dot(sun, rate), span = abs(dot(along_m, rate)) + abs(dot(across_m, rate)) + 0.04;
    float depth_m = boot ? 0.0048 + 0.0012 * uneven.y : 0.01 + 0.003 * uneven.y;
    float shadow = min(depth_m * abs(toward) / max(sun_sine, 0.01), 0.6);
    vec2 ends = x + vec2(-0.5, 0.5) * span, lit = toward < 0.0 ? -ends.yx : ends;
    float light = (light_up_to(lit.y, shadow) - light_up_to(lit.x, shadow)) / span;
    // A box lets through a little of what is finer than itself, which would show as moire.
    ribbed *= smoothfall(1.0, 0.5, span);

    float rough = 1.0 - (boot ? 0.45 : 0.25) * pressed;
    grain.sunlight = mix(1.0, grain.sunlight, rough) * mix(1.0, 1.25 * light / (1.0 + 0.25 * light), ribbed);
    // What is pressed hardest is smoothest, and so brightest.
    grain.albedo = mix(1.0, grain.albedo, rough) * (1.0 + (boot ? 0.16 : 0.36) * ribbed * (0.5 - rib_height(x)));
    grain.slope = rough * grain.slope + ribbed * depth_m * (rib_height(ends.y) - rib_height(ends.x)) / span * rate;
}

// The arguments are those of `grain_at`, the clipmap's level, and the Sun in the level axes.
Grain soil_grain_at(vec2 offset_m, int level, vec2 along_m, vec2 across_m, float sun_sine, vec2 sun) {
    int done = soil_sign(offset_m, level);
    // Dug soil shows other clods than lay there before. They are looser, so they cast more shadow.
    bool dug = done == SIGN_DUG;
    Grain grain = grain_at(offset_m + (dug ? 0.37 : 0.0), along_m, across_m, dug ? 0.4 * sun_sine : sun_sine);
    if (done >= SIGN_FIRST_MARK) add_tread(grain, treads[done - SIGN_FIRST_MARK], offset_m, along_m, across_m, sun_sine, sun);
    return grain;
}
