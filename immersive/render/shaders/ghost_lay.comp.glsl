// Paints ghosts over the finished picture: a line wherever the count of their faces changes, and
// a wash that is fainter where they are hidden or buried.
#include "common.glsl"
#include "veil.glsl"

layout(binding = 0, rgba8) uniform image2DArray color_image;

// In sRGB: Okabe and Ito's sky blue, which all kinds of colour vision tell from grey.
const vec3 GHOST_PAINT = vec3(0.34, 0.71, 0.91);
const float SOLID = 8.0;  // Two faces, in four samples.

void visit(ivec3 pixel) {
    float faces = veil_at(pixel, 0);
    vec2 change = vec2(veil_at(pixel + ivec3(1, 0, 0), 0) - veil_at(pixel - ivec3(1, 0, 0), 0),
                       veil_at(pixel + ivec3(0, 1, 0), 0) - veil_at(pixel - ivec3(0, 1, 0), 0));
    if (faces == 0.0 && change == vec2(0.0)) return;
    vec4 finished = imageLoad(color_image, pixel);
    if (finished.a < 0.998) return;  // A panel: see finish.comp.glsl.
    float line = min(length(change) / SOLID, 1.0);
    float wash = 0.1 * min(faces / SOLID, 1.0) + 0.16 * min(veil_at(pixel, 1) / SOLID, 1.0);
    vec3 color = mix(finished.rgb, GHOST_PAINT, wash);
    imageStore(color_image, pixel, vec4(mix(color, GHOST_PAINT, 0.95 * line), 1.0));
}

#include "veil_pixels.glsl"
