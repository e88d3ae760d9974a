// Radiance to sRGB bytes, with the overlays and the comfort vignette.
#include "edges.glsl"
#include "lens.glsl"
#include "overlays.glsl"
#include "vision.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly uniform image2DArray color_image;

layout(std140, binding = BLOCK_FINISH) uniform Finish {
    float vignette;
    float fade;
};

vec3 srgb_from_linear(vec3 x) {
    return mix(12.92 * x, 1.055 * pow(x, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, x));
}

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    if (off_target(pixel)) return;
    if (!lens_shows(pixel)) {
        imageStore(color_image, pixel, vec4(0.0, 0.0, 0.0, 1.0));
        return;
    }
    vec2 at_px = vec2(pixel.xy) + 0.5;
    vec3 color = perceived(pixel, smoothed_radiance(pixel));
    bool on_panel = false;
    if (OVERLAYS != 0) color = with_overlays(color, pixel, on_panel);
    color *= 1.0 - vignette * smoothstep(0.45, 0.85, length(pixel_tangents(pixel.z, at_px)));
    color *= (1.0 - fade) * (1.0 - fade);

    // Half a step of dither hides banding, and leaves black as it is.
    float dither = fract(dot(at_px - whole_px.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    // One step less of alpha keeps ghosts off the wrist panel and the screen.
    imageStore(color_image, pixel, vec4(srgb_from_linear(color) + 0.98 * dither / 255.0, 1.0 - float(on_panel) / 255.0));
}
