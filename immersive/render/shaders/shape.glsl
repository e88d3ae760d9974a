// A small body's ground at a hit: from the atlas of its cube map, or from its mesh's vertices.
// render/shape/blocks.py says what a patch's vertices hold.
#include "grain.glsl"
#include "hit.glsl"
#include "relief.glsl"
#include "shadows.glsl"

struct Regolith {
    vec3 normal;
    vec3 up;  // The figure's own normal, without its relief.
    float brightness;
    vec3 tint;
    float spacing_m;  // Of the finest relief that is in `normal`; 0 for the source, which has no grain.
    vec3 receiver_m;  // Where it takes its shadows from.
};

#if SMALL_BODY
// Shadows are taken from this many texels above the mesh, which is coarser than the normals.
const float RECEIVER_TEXELS = 0.12;

int parent_patch(int slot) { return int(vertices[first_patch_vertex + 4 * slot * PATCH_VERTICES].normal.y) >> 16; }

vec4 atlas_at(int slot, vec2 texel, int layer) {
    vec2 at = vec2(slot % ATLAS_COLUMNS, slot / ATLAS_COLUMNS) * (TILE_TEXELS + 1) + texel + 0.5;
    return textureLod(normals, vec3(at / vec2(textureSize(normals, 0).xy), layer), 0.0);
}

void to_parent(inout int slot, inout vec2 texel) {
    int link = parent_patch(slot);
    slot = link >> 2;
    texel = 0.5 * (texel + vec2(link & 1, link >> 1 & 1) * TILE_TEXELS);
}

// `pixel_m` is the width of a round footprint as large as the pixel's.
Regolith regolith_at(Hit hit, float pixel_m) {
    mat3x4 colors;
    for (int i = 0; i < 3; ++i) colors[i] = unpackUnorm4x8(vertices[hit.corners[i]].color);
    vec3 color = (colors * hit.weights).rgb;
    if (!has_flag(hit.instance, FLAG_SOIL)) {
        bool faceted = (hit.instance.traits >> 16) != 0u;
        vec3 normal = faceted ? hit.face_normal : hit.normal;
        float lift_m = faceted ? 0.0 : 0.02 * hit.instance.ground_m;
        return Regolith(normal, hit.normal, 1.0, MESH_TINT * color * color, faceted ? 0.0 : hit.instance.ground_m, hit.point_m + lift_m * normal);
    }
    int slot = int(hit.instance.traits >> 18), level = int(255.0 * color.z + 0.5);
    vec2 texel = 255.0 * color.xy;
    float texel_m = origin_p.x * exp2(-float(level));
    // A patch's ancestors are its mipmaps.
    float melted = melting(hit.instance, vertices[hit.corners.x], hit.point_m);
    float lod = min(max(melted, log2(pixel_m / texel_m)), float(level));
    for (int i = 0; i < int(lod); ++i) to_parent(slot, texel);
    vec4 texels = atlas_at(slot, texel, 0), roots = DRAPED != 0 ? atlas_at(slot, texel, 1) : vec4(0.0);
    if (fract(lod) > 0.0) {
        to_parent(slot, texel);
        texels = mix(texels, atlas_at(slot, texel, 0), fract(lod));
        if (DRAPED != 0) roots = mix(roots, atlas_at(slot, texel, 1), fract(lod));
    }
    texel_m *= exp2(melted);
    vec3 tint = DRAPED != 0 ? MAX_TINT * roots.rgb * roots.rgb : vec3(1.0);
    vec3 receiver_m = hit.point_m + (GRAIN_SCALES > 0 ? RECEIVER_TEXELS * texel_m : 0.0) * hit.normal;
    return Regolith(normalize(2.0 * texels.xyz - 1.0), hit.normal, 2.0 * texels.w, tint, texel_m, receiver_m);
}

// The Moon's grain, laid on from the body's three axes. It is fixed to the body, so it cannot swim,
// and each place takes the planes that it faces, so it follows any curve. `slope` is in space.
Grain shape_grain_at(Regolith ground, vec3 point_m, vec3 eye, float pixel_m, out vec3 slope) {
    vec3 weights = ground.up * ground.up;
    weights = max(weights - 0.72 * max(weights.x, largest(weights.yz)), 0.0);
    weights = normalize(weights * weights);
    vec3 across_m = cross(ground.normal, eye);
    across_m = pixel_m * normalize(dot(across_m, across_m) > 1e-10 ? across_m : cross(ground.normal, vec3(0.6, 0.48, 0.64)));
    vec3 along_m = cross(across_m, ground.normal) / max(dot(ground.normal, eye), 0.02);
    ivec3 origin = ivec3(origin_texel, origin_height);
    Grain sum = Grain(1.0, 1.0, vec2(0.0), 0.0);
    slope = vec3(0.0);
    for (int plane = 0; plane < 3; ++plane) {
        if (weights.z > 0.02) {
            Grain grain = grain_on(origin.xy, point_m.xy, along_m.xy, across_m.xy, dot(ground.normal, sun_direction), ground.spacing_m, plane);
            sum.sunlight += weights.z * (grain.sunlight - 1.0);
            sum.albedo += weights.z * (grain.albedo - 1.0);
            slope.xy += weights.z * grain.slope;
        }
        origin = origin.yzx;
        point_m = point_m.yzx;
        along_m = along_m.yzx;
        across_m = across_m.yzx;
        weights = weights.yzx;
        slope = slope.yzx;
    }
    sum.sunlight = max(sum.sunlight, 0.02);
    return sum;
}
#else
Regolith regolith_at(Hit hit, float pixel_m) { return Regolith(hit.normal, hit.normal, 1.0, vec3(1.0), 1.0, hit.point_m); }
#endif

// Past the terminator, the ground that shades small relief is too near it for the cascades.
float short_of_night(Regolith ground) {
    return GRAIN_SCALES > 0 && ground.spacing_m > 0.0 ? smoothstep(-0.25, -0.12, dot(ground.up, sun_direction)) : 1.0;
}

// The share of the Sun that a hit sees. On a small body's ground, `hit.normal` becomes the relief's.
float sun_at_hit(inout Hit hit) {
    vec3 point_m = hit.point_m, normal = hit.face_normal;
    float day = 1.0;
    if (is_shape(hit.instance)) {
        Regolith ground = regolith_at(hit, 0.0);
        point_m = ground.receiver_m;
        normal = hit.normal = ground.normal;
        day = short_of_night(ground);
    }
    return dot(normal, sun_direction) > 0.0 ? day * sun_past_ground(point_m) * sun_past_objects(point_m, normal) : 0.0;
}
