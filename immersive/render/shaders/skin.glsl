// What an object's surface is made of at a hit.
#include "grain_layers.glsl"
#include "hash.glsl"
#include "hit.glsl"

struct Material {
    vec3 color;
    float metallic;  // For stone, the share that is specular.
    vec3 emission_w_m2_sr;
    float roughness;
    ivec4 maps;  // The layers of colour, metal and roughness, and normal; -1 for none. w: 1 for regolith.
};

layout(std430, binding = STORAGE_MATERIALS) readonly buffer Materials { Material materials[]; };
layout(binding = TEXTURE_MAPS) uniform sampler2DArray material_maps;
layout(binding = TEXTURE_GRAIN) uniform sampler2DArray stone_grains;

struct Skin {
    vec3 normal;
    vec3 diffuse;
    vec3 specular;  // At normal incidence.
    float roughness;
    float stone;    // 1 scatters back toward the light, as rock does; 0 is Lambert.
    float dust;     // The share that soil covers.
    float occlusion;
    vec3 emission_w_m2_sr;
};

vec4 vertex_color(Hit hit) {
    vec4 color = vec4(0.0);
    for (int i = 0; i < 3; ++i) color += hit.weights[i] * unpackUnorm4x8(vertices[hit.corners[i]].color);
    return vec4(color.rgb * color.rgb, color.a);
}

vec2 uv_of(uint vertex) { return uintBitsToFloat(vertices[vertex].uv); }

// On a small body a rock's `ground_m` holds the ground's normal, folded into two bytes, and a half.
vec4 rock_ground(Instance instance) {
    uint bits = floatBitsToUint(instance.ground_m);
    vec2 folded = unpackSnorm4x8(bits).xy;
    vec3 up = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    up.xy -= max(-up.z, 0.0) * (2.0 * step(0.0, folded) - 1.0);
    return vec4(normalize(up), unpackHalf2x16(bits).y);
}

// Two slopes and a height.
vec3 stone_bumps(float share, vec2 uv, float lod) {
    return share < 0.03 ? vec3(0.0) : share * textureLod(stone_grains, vec3(uv, shape_layer(PATTERN_STONE)), lod).xyz;
}

Skin stone_skin(Hit hit, vec3 up, float pixel_m) {
    Material material = materials[hit.instance.traits >> 16];
    mat3 own = mat3(normalize(hit.pose[0]), normalize(hit.pose[1]), normalize(hit.pose[2]));
    vec4 luck = random4(ivec3(hit.instance.label, 0, 0));
    vec3 from_centre_m = hit.point_m - hit.pose[3], at_m = from_centre_m * own;
    float size_m = longest_axis(hit.pose);

    // The pattern is laid on from the rock's three axes, at up to three scales.
    vec3 sides = pow(abs(hit.normal * own), vec3(6.0));
    sides *= inversesqrt(dot(sides, sides));
    vec4 bumps = vec4(0.0);
    for (float texel_m = size_m / 70.0; texel_m > max(0.15 * pixel_m, size_m / 3000.0); texel_m /= 6.0) {
        float lod = log2(1.3 * pixel_m / texel_m);
        vec3 at = at_m / (GRAIN_TEXELS * texel_m);
        bumps.yzw += stone_bumps(sides.x, at.yz + luck.xy, lod);
        bumps.zxw += stone_bumps(sides.y, at.zx + luck.xy + 0.31, lod);
        bumps.xyw += stone_bumps(sides.z, at.xy + luck.xy + 0.62, lod);
    }
    bumps.xyz = own * bumps.xyz;
    bumps.xyz -= dot(bumps.xyz, hit.normal) * hit.normal;
    vec3 normal = normalize(hit.normal - 1.15 * bumps.xyz);
    vec4 color = vertex_color(hit);
    vec3 albedo = material.color * color.rgb * (0.85 + 0.3 * luck.z) * clamp(1.0 + 0.85 * bumps.w, 0.4, 1.8);

    // Soil banks up round a rock's foot, and lies in its hollows and on its flat tops.
    float clear = (dot(from_centre_m, up) - (SMALL_BODY != 0 ? rock_ground(hit.instance).w : hit.instance.ground_m)) / size_m;
    float dust = max(smoothfall(0.12, 0.0, clear + 0.1 * bumps.w), luck.w * smoothstep(0.75, 1.05, dot(normal, up) - 0.3 * bumps.w));
    return Skin(normal, albedo, vec3(0.5 * material.metallic), material.roughness, 1.0, min(dust, 0.85), color.a, vec3(0.0));
}

// Soil clings to boots, wheels and feet, in blotches that are fixed to the mesh.
float clinging_dust(Hit hit, vec3 up, float pixel_m) {
    const float TEXEL_M = 0.001, HIGHEST_M = 0.55;
    float low = 1.0 - (dot(hit.point_m - hit.pose[3], up) - hit.instance.ground_m) / HIGHEST_M;
    if (low <= 0.0) return 0.0;
    vec3 at = (hit.point_m - hit.pose[3]) * mat3(hit.pose) / (GRAIN_TEXELS * TEXEL_M);
    vec3 sides = abs(hit.face_normal * mat3(hit.pose));
    vec2 uv = sides.z > largest(sides.xy) ? at.xy : sides.x > sides.y ? at.yz : at.xz;
    float blotch = textureLod(stone_grains, vec3(uv, shape_layer(PATTERN_STONE)), log2(pixel_m / TEXEL_M)).z;
    return min(low * clamp(0.3 + 0.6 * low + 3.5 * blotch, 0.0, 1.2), 0.88);
}

Skin model_skin(Hit hit, vec3 ray, vec3 right, vec3 down) {
    Material material = materials[hit.corners.w % ONE_SIDED];
    vec4 color = vertex_color(hit);
    vec3 albedo = material.color * color.rgb, normal = hit.normal;
    float metallic = material.metallic, roughness = material.roughness;
    if (any(greaterThanEqual(material.maps.xyz, ivec3(0)))) {
        mat3x2 uvs = mat3x2(uv_of(hit.corners.x), uv_of(hit.corners.y), uv_of(hit.corners.z));
        vec2 uv = uvs * hit.weights, middle = uvs * weights_along(hit.points_m, ray);
        vec2 dx = uvs * weights_along(hit.points_m, ray + right) - middle;
        vec2 dy = uvs * weights_along(hit.points_m, ray + down) - middle;
        vec4 texels[3];
        for (int i = 0; i < 3; ++i) {
            texels[i] = material.maps[i] < 0 ? vec4(1.0) : textureGrad(material_maps, vec3(uv, material.maps[i]), dx, dy);
        }
        albedo *= pow(texels[0].rgb, vec3(2.2));
        roughness *= texels[1].g;
        metallic *= texels[1].b;
        vec2 du = uvs[1] - uvs[0], dv = uvs[2] - uvs[0];
        float area = du.x * dv.y - du.y * dv.x;
        if (material.maps.z >= 0 && area != 0.0) {
            vec3 a = hit.points_m[1] - hit.points_m[0], b = hit.points_m[2] - hit.points_m[0];
            vec3 bump = 2.0 * texels[2].xyz - 1.0;
            normal = normalize(bump.z * normal + sign(area) * (bump.x * normalize(a * dv.y - b * du.y) - bump.y * normalize(b * du.x - a * dv.x)));
            // Bumps too fine to see become roughness (Toksvig 2005), or they would sparkle.
            roughness = min(pow(pow(roughness, 4.0) + 2.0 * max(0.995 - length(bump), 0.0), 0.25), 1.0);
        }
    }
    float stony = float(material.maps.w > 0);
    vec3 emission = has_flag(hit.instance, FLAG_GLOWING) ? material.emission_w_m2_sr : vec3(0.0);
    return Skin(normal, albedo * (1.0 - metallic), mix(vec3(0.04 - 0.04 * stony), albedo, metallic), max(roughness, 0.12), stony, 0.0, color.a, emission);
}
