// Rocks and models: their meshes and their instances.
#include "clipmap.glsl"
#include "queues.glsl"

struct Vertex {
    vec3 position_m;
    uint color;  // Square roots of red, green and blue; then occlusion.
    uvec2 uv;  // The bits of two floats, or of a patch's four halves.
    uvec2 normal;
};

// One level of detail of a mesh. Its triangles come in bundles of BUNDLE; coarser levels follow it.
struct Lod {
    vec3 centre_m;
    float error_m;
    vec3 half_m;
    uint first_bundle;
    uint bundles;
    uint coarser;
};

struct Instance {
    mat3x4 anchor_from_mesh;  // Its rows, in body axes.
    uint lod;
    uint label;
    uint traits;     // Bits 0-7: flags; 8-15: the group; 16-31: a rock's material, or a patch.
    float ground_m;  // Above the mesh's origin. For loose soil, the first of its own vertices.
};

layout(std430, binding = STORAGE_VERTICES) readonly buffer Vertices { Vertex vertices[]; };
// Three vertices, then the material.
layout(std430, binding = STORAGE_TRIANGLES) readonly buffer Triangles { uvec4 triangles[]; };
layout(std430, binding = STORAGE_LODS) readonly buffer Lods { Lod lods[]; };
layout(std430, binding = STORAGE_INSTANCES) readonly buffer Instances { Instance instances[]; };

layout(std140, binding = BLOCK_OBJECTS) uniform Objects {
    mat3 render_from_body;
    vec4 anchors_m[MAX_GROUPS];
    ivec4 groups[MAX_GROUPS];  // The first instance, the count, and the first that is new or moved.
};

// The `nth` of all groups' instances together, or of only their new ones.
bool find_member(int nth, bool only_new, out uint index) {
    for (int group = 0; group < MAX_GROUPS; ++group) {
        int first = only_new ? groups[group].z : 0;
        index = uint(groups[group].x + first + nth);
        nth -= groups[group].y - first;
        if (nth < 0) return true;
    }
    return false;
}

bool has_flag(Instance instance, int flag) { return (instance.traits & uint(flag)) != 0u; }

bool is_soil(uint index) { return index >= uint(groups[SOIL_GROUP].x); }

bool is_shape(Instance instance) { return SMALL_BODY != 0 && (instance.traits >> 8 & 0xffu) == SHAPE_GROUP; }

// Whether a triangle of QUEUE_SEEN is a small body's ground, which is queued first.
bool names_shape(uint id) { return SMALL_BODY != 0 && id < heads[QUEUE_SHAPE].w * BUNDLE; }

// All loose soil has the same triangles, and so have all of a small body's patches.
uvec4 own_corners(Instance instance, uvec4 corners) {
#if SMALL_BODY
    uint first = uint(first_patch_vertex) + (instance.traits >> 16) * PATCH_VERTICES;
#else
    uint first = uint(instance.ground_m);
#endif
    return has_flag(instance, FLAG_SOIL) ? corners + uvec4(uvec3(first), 0u) : corners;
}

// How far a patch has become its parent at a point, from 0 to 1.
float melting(Instance instance, Vertex vertex, vec3 point_m) {
    float reach_m = unpackHalf2x16(vertex.uv.y).y * instance.anchor_from_mesh[0].x;
    return clamp(5.0 * max(length(point_m), focus_distance_m) / reach_m - 4.0, 0.0, 1.0);
}

vec3 vertex_m(Instance instance, mat4x3 pose, Vertex vertex) {
    vec3 point_m = pose * vec4(vertex.position_m, 1.0);
    if (SMALL_BODY == 0 || !has_flag(instance, FLAG_SOIL)) return point_m;
    vec3 morph = vec3(unpackHalf2x16(vertex.uv.x), unpackHalf2x16(vertex.uv.y).x);
    return point_m + mat3(pose) * morph * melting(instance, vertex, point_m);
}

mat4x3 render_from_mesh(Instance instance) {
    mat4x3 pose = render_from_body * transpose(instance.anchor_from_mesh);
    pose[3] += anchors_m[(instance.traits >> 8) & 0xffu].xyz;
    return pose;
}

float longest_axis(mat4x3 pose) {
    return sqrt(max(dot(pose[0], pose[0]), max(dot(pose[1], pose[1]), dot(pose[2], pose[2]))));
}

// The coarsest level of detail that strays no more than `allowed_m`, in the mesh's own units.
Lod lod_within(uint lod, float allowed_m) {
    uint chosen = lod;  // llvmpipe miscompiles the shorter loop that stops at the first miss.
    for (uint i = lod + 1u; i <= lod + lods[lod].coarser; ++i) {
        if (lods[i].error_m <= allowed_m) chosen = i;
    }
    return lods[chosen];
}
