// The stars, and with DISCS the Sun and the Earth, wherever a box of pixels shows no ground.
#include "air.glsl"
#include "lens.glsl"
#include "sky.glsl"
#include "stars.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) writeonly uniform image2DArray radiance_image;
layout(binding = TEXTURE_DEPTH) uniform sampler2DArray depths;
layout(location = 0) uniform ivec4 first_pixel;

void main() {
    ivec3 pixel = first_pixel.xyz + ivec3(gl_GlobalInvocationID);
    if (off_target(pixel) || !lens_shows(pixel)) return;
    bool solid = texelFetch(depths, pixel, 0).x > 0.0;
    if (SMALL_BODY == 0 && solid) return;
    int view = pixel.z;
    vec2 at_px = vec2(pixel.xy) + 0.5;
    vec3 ray = pixel_ray(view, at_px), radiance = star_radiance(view, at_px, FAINTEST / radiance_gain);
    if (DISCS != 0) radiance = sky_radiance(normalize(ray), pixel_tangent(view) / length(ray), radiance);
    if (AIR != 0) {
        float columns;
        vec3 haze = haze_w_m2_sr(views[view].eye_m.xyz, normalize(ray), length(ray) * near_m / 1e-20, columns);
        // The forward peak only blurs the ground, but it takes light from the Sun and the stars.
        radiance = haze + radiance * exp(-columns * dust_depth);
    }
    imageStore(radiance_image, pixel, vec4(min(radiance * radiance_gain, BRIGHTEST), solid));
}
