// The picture fitted to a display's image, bottom row first, with its histogram in a corner.
#include "develop.glsl"
#include "image_pass.glsl"

layout(location = 3) uniform vec4 place;  // The picture's left, bottom, width and height in the image.
layout(location = 4) uniform vec4 plot;   // The same for the histogram; no width if it is hidden.
layout(location = 5) uniform ivec4 job;   // x: the ADC's bits
layout(std430, binding = 0) readonly buffer Counts { uint counts[]; };

const vec3 BAR_PAINT = vec3(0.55, 0.8, 1.0), CLIPPED_PAINT = vec3(1.0, 0.3, 0.2);

// Heights are logarithmic, so that a few saturated pixels show.
vec3 with_histogram(vec3 color, vec2 at_px) {
    vec2 at = (at_px - plot.xy) / max(plot.zw, 1e-6);
    if (any(lessThan(at, vec2(0.0))) || any(greaterThanEqual(at, vec2(1.0)))) return color;
    int apart = max(256 >> job.x, 1), half_px = int(128.0 / plot.z);
    int first = max(int(256.0 * at.x) - half_px, 0) / apart * apart, last = min(int(256.0 * at.x) + half_px + 1, 255);
    uint most = 0u;
    for (int i = first; i <= last; ++i) most = max(most, counts[i]);
    ivec2 size = textureSize(dns, 0).xy;
    float cover = clamp((log(1.0 + float(most)) / log(1.0 + float(size.x * size.y)) - at.y) * plot.w, 0.0, 1.0);
    bool clipped = last > 255 - apart && counts[256 - apart] > 0u;
    return mix(0.3 * color + 0.06, clipped ? CLIPPED_PAINT : BAR_PAINT, cover);
}

vec4 result_at(ivec3 texel) {
    vec2 size = vec2(textureSize(dns, 0).xy), scale = size / place.zw;
    vec2 taps = clamp(ceil(scale), 2.0, 4.0);
    vec3 sum = vec3(0.0);
    for (float j = 0.5; j < taps.y; ++j) {
        for (float i = 0.5; i < taps.x; ++i) {
            vec2 at = (vec2(texel.xy) + vec2(i, j) / taps - place.xy) * scale;
            if (all(greaterThanEqual(at, vec2(0.0))) && all(lessThan(at, size))) sum += developed(ivec2(at.x, size.y - 1.0 - floor(at.y)));
        }
    }
    return vec4(with_histogram(sum / (taps.x * taps.y), vec2(texel.xy) + 0.5), 1.0);
}
