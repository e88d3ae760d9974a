// Lays the veil of dust over the radiance.
#include "reflectance.glsl"
#include "veil.glsl"

layout(binding = 0, RADIANCE_FORMAT) uniform image2DArray radiance_image;

void visit(ivec3 pixel) {
    float steps = veil_at(pixel, 0);
    if (steps == 0.0) return;
    vec3 hue = ground_diffuse(vec3(1.0), 0.6);
    vec3 dust = min(hue / max(luminance(hue), 1e-6) * veil_at(pixel, 1) / steps * radiance_gain, BRIGHTEST);
    vec4 behind = imageLoad(radiance_image, pixel);
    imageStore(radiance_image, pixel, vec4(mix(dust, behind.rgb, exp(-steps / DUST_STEPS)), behind.a));
}

#include "veil_pixels.glsl"
