// From digital numbers to a picture's levels, from 0 to 1. develop.py does the same in numpy.

layout(location = 0) uniform vec4 curve;    // x: the bias; y: the DN that is white; z: 1 / gamma; w: the DN that is black
layout(location = 1) uniform vec4 balance;  // w: 1 for a colour camera
layout(location = 2) uniform ivec4 filters;
layout(binding = TEXTURE_INPUT_0) uniform usampler2DArray dns;

vec3 filter_of(ivec2 pixel) { return vec3(equal(ivec3(filters[(pixel.x & 1) + 2 * (pixel.y & 1)]), ivec3(0, 1, 2))); }

vec3 developed(ivec2 pixel) {
    vec3 dn = vec3(texelFetch(dns, ivec3(pixel, 0), 0).x);
    if (balance.w > 0.0) {
        vec3 sum = vec3(0.0), count = vec3(0.0);
        for (int i = 0; i < 9; ++i) {
            ivec2 other = pixel + ivec2(i % 3, i / 3) - 1;
            if (any(lessThan(other, ivec2(0))) || any(greaterThanEqual(other, textureSize(dns, 0).xy))) continue;
            sum += filter_of(other) * float(texelFetch(dns, ivec3(other, 0), 0).x);
            count += filter_of(other);
        }
        dn = (mix(sum / max(count, 1.0), dn, filter_of(pixel)) - curve.x) * balance.rgb + curve.x;
    }
    return pow(clamp((dn - curve.w) / (curve.y - curve.w), 1e-20, 1.0), vec3(curve.z));
}
