// Samples the first view's radiance, and the veil over it, on a sparse grid. On a wall the grid
// covers the whole, and each screen takes the samples that fall on it.
#include "glare.glsl"
#include "sky.glsl"
#include "views.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = TEXTURE_RADIANCE) uniform sampler2DArray radiances;
layout(std430, binding = 0) writeonly buffer Samples {
    float weights[METER_GRID * METER_GRID];
    float weighted_stops[METER_GRID * METER_GRID];
    float veils[METER_GRID * METER_GRID];
    float taken[METER_GRID * METER_GRID];
};

// The Earth counts in full once this many samples fall on it. One stray hit must not blink the eye.
const float EARTH_SAMPLES = 60.0;
const float EARTH_FELT = 0.4;  // Its clouds should look white, not grey.
// An eye is dazzled by more than the picture shows.
const float VEIL_FELT = 2.0;

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    // Rows are sheared, so that a thin lit ridge cannot hide between two of them.
    vec2 at = (vec2(id) + vec2(0.5, fract(float(id.x) * 0.618034))) / METER_GRID;
    vec2 pixel = whole_px.xy + floor(at * whole_px.zw);
    bool own = all(greaterThanEqual(pixel, own_px.xy)) && all(lessThan(pixel, own_px.xy + own_px.zw));
    vec4 texel = texelFetch(radiances, ivec3(own ? pixel : own_px.xy, 0), 0);
    vec3 direction = normalize(pixel_ray(0, whole_px.xy + at * whole_px.zw));
    vec2 apart_rad = (views[0].tangents.yw - views[0].tangents.xz) * whole_px.zw / (target_px * METER_GRID);

    float radiance = luminance(texel.rgb) / radiance_gain;
    if (texel.a == 0.0) {
        // Of the sky, only air and the Earth's face count. The Sun is felt through its veil.
        float size = min(PI * square(earth_radius_rad) / (apart_rad.x * apart_rad.y * EARTH_SAMPLES), 1.0);
        float earth = EARTH_FELT * luminance(earth_face(direction, apart_rad.x)) * square(square(size));
        radiance = AIR != 0 && distance(direction, sun_direction) > 0.02 ? radiance : earth;
    }
    int index = id.y * METER_GRID + id.x;
    float weight = own && radiance > 1e-12 ? sqrt(radiance) : 0.0;
    weights[index] = weight;
    weighted_stops[index] = weight > 0.0 ? weight * log2(radiance) : 0.0;
    // The gaze is mostly near the middle. This weight has a mean of 1.
    float gaze = 36.0 * at.x * (1.0 - at.x) * at.y * (1.0 - at.y);
    taken[index] = float(own);
    veils[index] = float(own) * VEIL_FELT * gaze * luminance(veil_w_m2_sr(0, direction, 2.0 * largest(apart_rad)));
}
