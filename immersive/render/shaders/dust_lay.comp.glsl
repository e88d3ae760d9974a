// Lays the veil of dust over the radiance.
#include "reflectance.glsl"
#include "veil.glsl"

layout(binding = 0, RADIANCE_FORMAT) uniform image2DArray radiance_image;

void visit(ivec3 pixel) {
    // A speck is shared with the four pixels beside it.
    vec2 sums = vec2(0.0);
    for (int i = 0; i < 5; ++i) {
        ivec3 other = pixel + ivec3(int(i == 1) - int(i == 2), int(i == 3) - int(i == 4), 0);
        float steps = (i == 0 ? 0.4 : 0.15) * veil_at(other, 0);
        if (steps > 0.0) sums += vec2(steps, (i == 0 ? 0.4 : 0.15) * veil_at(other, 1) / STEPS_PER_W_M2_SR);
    }
    if (sums.x == 0.0) return;
    vec3 hue = ground_diffuse(vec3(1.0), 0.6);
    vec3 dust = min(hue / max(luminance(hue), 1e-6) * sums.y / sums.x * radiance_gain, BRIGHTEST);
    vec4 behind = imageLoad(radiance_image, pixel);
    imageStore(radiance_image, pixel, vec4(mix(dust, behind.rgb, exp(-sums.x / DUST_STEPS)), behind.a));
}

#include "veil_pixels.glsl"
