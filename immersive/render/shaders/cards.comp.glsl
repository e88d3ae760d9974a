// Labels and cards: rectangles of an atlas, laid over the finished picture in order.
#include "common.glsl"
#include "seen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

struct Card {
    vec4 corner_m;  // The top left. w: its layer of the atlas
    vec4 right_m;   // w: 1 if what is nearer hides it
    vec4 down_m;    // w: 1 if it has the cursor
    vec4 texels;    // Left, top, width and height.
};

layout(location = 0) uniform vec4 settings;  // xy: the cursor; z: the number of cards
layout(std430, binding = 0) readonly buffer Cards { Card cards[]; };
layout(binding = 0, rgba8) uniform image2DArray color_image;
layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray atlas;

const vec3 CURSOR_PAINT = vec3(1.0, 0.35, 0.75);
shared uint touching[2];

bool touches_group(Card card, int view) {
    vec2 low = vec2(1e9), high = vec2(-1e9);
    int behind = 0;
    for (int i = 0; i < 4; ++i) {
        vec4 at = pixels_from_render(view, card.corner_m.xyz + float(i & 1) * card.right_m.xyz + float(i >> 1) * card.down_m.xyz);
        behind += int(at.w <= 0.0);
        low = min(low, at.xy / at.w);
        high = max(high, at.xy / at.w);
    }
    vec2 own = 8.0 * vec2(gl_WorkGroupID.xy);
    return behind > 0 ? behind < 4 : all(lessThan(low, own + 9.0)) && all(greaterThan(high, own - 1.0));
}

// Shares of the card from its top left, and the depth there.
vec3 met(Card card, int view, vec2 at_px) {
    vec3 normal = cross(card.right_m.xyz, card.down_m.xyz), from_m = views[view].eye_m.xyz - card.corner_m.xyz, ray = pixel_ray(view, at_px);
    float z_m = -dot(from_m, normal) / dot(ray, normal);
    vec3 at_m = from_m + z_m * ray;
    return vec3(dot(at_m, card.right_m.xyz) / dot(card.right_m.xyz, card.right_m.xyz), dot(at_m, card.down_m.xyz) / dot(card.down_m.xyz, card.down_m.xyz), near_m / z_m);
}

vec4 paint_at(Card card, vec2 uv) {
    if (any(greaterThan(abs(uv - 0.5), vec2(0.5)))) return vec4(0.0);
    vec2 texel = card.texels.xy + clamp(uv * card.texels.zw, vec2(0.5), card.texels.zw - 0.5);
    vec4 paint = textureLod(atlas, vec3(texel / vec2(textureSize(atlas, 0).xy), card.corner_m.w), 0.0);
    vec2 off = (uv - settings.xy) * card.texels.zw;
    float line = settings.y < 0.0 ? (abs(uv.y - 0.5) < 0.4 ? abs(off.x) : 9.0) : abs(length(off) - 8.0) - 1.0;
    paint = mix(paint, vec4(CURSOR_PAINT, 1.0), card.down_m.w * clamp(1.7 - line, 0.0, 1.0));
    return vec4(paint.rgb * paint.a, paint.a);
}

void main() {
    ivec3 pixel = ivec3(gl_GlobalInvocationID);
    int own = int(gl_LocalInvocationIndex);
    if (own < 2) touching[own] = 0u;
    barrier();
    if (own < int(settings.z) && touches_group(cards[own], pixel.z)) atomicOr(touching[own >> 5], 1u << (own & 31));
    barrier();
    if (off_target(pixel) || (touching[0] | touching[1]) == 0u) return;
    vec4 color = imageLoad(color_image, pixel);
    // Less alpha marks a panel.
    if (color.a < 1.0) return;
    for (int word = 0; word < 2; ++word) {
        for (uint left = touching[word]; left != 0u; left &= left - 1u) {
            Card card = cards[32 * word + findLSB(left)];
            vec4 paint = vec4(0.0);
            for (int s = 0; s < 4; ++s) {
                vec2 side = vec2(s & 1, s >> 1) - 0.5;
                vec3 hit = met(card, pixel.z, vec2(pixel.xy) + 0.5 + 0.4 * side + 0.2 * vec2(-side.y, side.x));
                if (hit.z > card.right_m.w * nearest_depth(pixel)) paint += 0.25 * paint_at(card, hit.xy);
            }
            color.rgb = color.rgb * (1.0 - paint.a) + paint.rgb;
        }
    }
    imageStore(color_image, pixel, color);
}
