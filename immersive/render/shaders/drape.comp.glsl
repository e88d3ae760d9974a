// A map and its contours, over the ground of the finished picture.
#include "common.glsl"
#include "seen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(location = 0) uniform vec4 drape_from_render[3];  // Rows. Its origin is on the datum.
layout(location = 3) uniform vec4 spacings_m;  // 0 for a level that it lacks.
layout(location = 4) uniform vec4 settings;  // The datum's radius, the contours' interval, the opacity
layout(binding = 0, rgba8) uniform image2DArray color_image;
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray colors;
layout(binding = TEXTURE_INPUT_1) uniform sampler2DArray heights_m;

const float FADE_FROM = 0.8;  // Of the way to a level's edge.
const vec3 CONTOUR_PAINT = vec3(1.0, 0.97, 0.9);

// East and south on its stereographic chart.
vec2 chart_m(int view, vec2 at_px, float depth) {
    vec4 point_m = vec4(views[view].eye_m.xyz + pixel_ray(view, at_px) * near_m / depth, 1.0);
    vec3 own_m = vec3(dot(drape_from_render[0], point_m), dot(drape_from_render[1], point_m), dot(drape_from_render[2], point_m) + settings.x);
    return vec2(own_m.x, -own_m.y) * 2.0 * settings.x / max(length(own_m) + own_m.z, 1.0);
}

float line_cover(float height_m, float per_px_m, float interval_m, float half_width_px) {
    float off_px = abs(fract(height_m / interval_m + 0.5) - 0.5) * interval_m / per_px_m;
    // Lines fade before they crowd.
    return clamp(half_width_px + 0.5 - off_px, 0.0, 1.0) * smoothstep(3.0, 9.0, interval_m / per_px_m);
}

// Returns the colour times its alpha, with the contours on it.
vec4 paint_of(int level, vec2 at_m, mat2 steps_m, float light) {
    float count = float(textureSize(colors, 0).x), side_m = spacings_m[level] * count;
    vec3 uv = vec3(0.5 + at_m / side_m, level);
    vec4 paint = settings.z * textureGrad(colors, uv, steps_m[0] / side_m, steps_m[1] / side_m);
    paint.rgb *= light;
    if (settings.y == 0.0) return paint;
    float height_m = textureLod(heights_m, uv, 0.0).x;
    vec2 around_m = vec2(textureLod(heights_m, uv + vec3(0.5 / count, 0, 0), 0.0).x, textureLod(heights_m, uv + vec3(0, 0.5 / count, 0), 0.0).x);
    float per_px_m = length((around_m - height_m) * 2.0 / spacings_m[level] * steps_m) + 1e-6;
    float cover = max(0.5 * line_cover(height_m, per_px_m, settings.y, 0.5), 0.8 * line_cover(height_m, per_px_m, 5.0 * settings.y, 0.8));
    return mix(paint, vec4(CONTOUR_PAINT, 1.0), cover);
}

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (off_target(pixel)) return;
    float depth = ground_depth(pixel);
    vec4 color = imageLoad(color_image, pixel);
    // Less alpha marks a panel.
    if (depth == 0.0 || color.a < 1.0) return;
    vec2 at_px = vec2(pixel.xy) + 0.5, gradient = max(depth_gradient(pixel, depth), -0.5 * depth);
    vec2 at_m = chart_m(pixel.z, at_px, depth);
    // Over many pixels of the same plane, or rounding would show.
    vec2 reach = min(vec2(8.0), 0.05 * depth / (abs(gradient) + 1e-30));
    mat2 steps_m = mat2((chart_m(pixel.z, at_px + vec2(reach.x, 0), depth + reach.x * gradient.x) - at_m) / reach.x,
                        (chart_m(pixel.z, at_px + vec2(0, reach.y), depth + reach.y * gradient.y) - at_m) / reach.y);
    // Shadows show through a little, but the hue stays that of the legend.
    float light = 0.9 + 0.3 * luminance(color.rgb);
    vec4 paint = vec4(0.0);
    float left = 1.0 - dot(sign(visible_object_depths(pixel)), vec4(1.0 / SAMPLES));
    for (int level = 0; level < 4 && left > 0.0 && spacings_m[level] > 0.0; ++level) {
        float out_share = 2.0 * largest(abs(at_m)) / (spacings_m[level] * float(textureSize(colors, 0).x));
        float share = left * (1.0 - smoothstep(FADE_FROM, 0.99, out_share));
        if (share > 0.0) paint += share * paint_of(level, at_m, steps_m, light);
        left -= share;
    }
    imageStore(color_image, pixel, vec4(color.rgb * (1.0 - paint.a) + paint.rgb, 1.0));
}
