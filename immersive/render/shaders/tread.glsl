// The treads of boots and wheels: ribs too fine for the clipmap, which join the grain.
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

// The arguments are those of `grain_at`, and the Sun's direction in the level axes.
void add_tread(inout Grain grain, vec2 offset_m, int level, vec2 along_m, vec2 across_m, float sun_sine, vec2 sun) {
    int slot = soil_sign(offset_m, level) - SIGN_FIRST_MARK;
    if (slot < 0) return;
    Tread tread = treads[slot];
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
    // Clods fray the ribs.
    float x = (at_m.x + sweep * at_m.y + 0.8 * grain.height_m) / pitch_m + tread.phase + (sweep < 0.0 ? 0.5 : 0.0);
    float toward = -dot(sun, rate), span = abs(dot(along_m, rate)) + abs(dot(across_m, rate)) + 0.04;
    float depth_m = boot ? 0.005 : 0.011;
    float shadow = min(depth_m * abs(toward) / max(sun_sine, 0.01), 0.6);
    vec2 ends = x + vec2(-0.5, 0.5) * span, lit = toward < 0.0 ? -ends.yx : ends;
    float light = (light_up_to(lit.y, shadow) - light_up_to(lit.x, shadow)) / span;
    // A box lets through a little of what is finer than itself, which would show as moire.
    ribbed *= smoothstep(1.0, 0.5, span);

    float rough = 1.0 - 0.45 * pressed;
    grain.sunlight = mix(1.0, grain.sunlight, rough) * mix(1.0, 1.25 * light / (1.0 + 0.25 * light), ribbed);
    grain.albedo = mix(1.0, grain.albedo, rough) * (1.0 + 0.16 * ribbed * (0.5 - rib_height(x)));
    grain.slope = rough * grain.slope + ribbed * depth_m * (rib_height(ends.y) - rib_height(ends.x)) / span * rate;
}
