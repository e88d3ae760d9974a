// Where a sample's ray meets the triangle that it named.
#include "objects.glsl"
#include "seen.glsl"

layout(binding = TEXTURE_OBJECT_ID) uniform usampler2DArray object_ids;

struct Hit {
    Instance instance;
    mat4x3 pose;
    uvec4 corners;
    mat3 points_m;  // The corners, from the eye.
    vec3 weights;   // Barycentric.
    vec3 point_m;
    vec3 face_normal;  // On the eye's side, as is `normal`.
    vec3 normal;
};

uint triangle_at(ivec3 pixel, int s) { return texelFetch(object_ids, sample_texel(pixel, s), 0).x; }

uint instance_at(ivec3 pixel, int s) { return item(QUEUE_SEEN, triangle_at(pixel, s) / BUNDLE).x & 0xffffffu; }

vec3 normal_of(Vertex vertex) { return vec3(unpackSnorm2x16(vertex.normal.x), unpackSnorm2x16(vertex.normal.y).x); }

vec3 weights_along(mat3 points_m, vec3 ray) {
    vec3 u = points_m[1] - points_m[0], v = points_m[2] - points_m[0], across = cross(u, v);
    vec3 from = ray * (dot(points_m[0], across) / dot(ray, across)) - points_m[0];
    vec2 far = vec2(dot(cross(from, v), across), dot(cross(u, from), across)) / dot(across, across);
    return vec3(1.0 - far.x - far.y, far);
}

Hit hit_at(ivec3 pixel, int s) {
    uint id = triangle_at(pixel, s);
    uvec2 job = item(QUEUE_SEEN, id / BUNDLE);
    Hit hit;
    hit.instance = instances[job.x & 0xffffffu];
    hit.pose = render_from_mesh(hit.instance);
    hit.corners = triangles[job.y * BUNDLE + id % BUNDLE];
#ifndef NO_SOIL
    hit.corners = own_corners(hit.instance, hit.corners);
#endif
    vec3 eye_m = views[pixel.z].eye_m.xyz, ray = pixel_ray(pixel.z, vec2(pixel.xy) + 0.5 + sample_offset_px(s));
    mat3 normals;
    for (int i = 0; i < 3; ++i) {
        Vertex vertex = vertices[hit.corners[i]];
        hit.points_m[i] = vertex_m(hit.instance, hit.pose, vertex) - eye_m;
        normals[i] = normal_of(vertex);
    }
    vec3 weights = weights_along(hit.points_m, ray);
    hit.weights = any(isnan(weights)) ? vec3(1.0) : clamp(weights, 1e-6, 1.0);
    hit.weights /= dot(hit.weights, vec3(1.0));
    hit.point_m = eye_m + ray * (near_m / object_depth(pixel, s));

    mat3 m = mat3(hit.pose) / longest_axis(hit.pose);
    vec3 normal = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * (normals * hit.weights);
    // A patch's normals are in the body's axes, however it is stretched.
    if (SMALL_BODY != 0 && has_flag(hit.instance, FLAG_SOIL)) normal = normals * hit.weights;
    vec3 face = cross(hit.points_m[1] - hit.points_m[0], hit.points_m[2] - hit.points_m[0]);
    face = dot(face, face) > 1e-30 ? normalize(face) : -normalize(ray);
    normal = dot(normal, normal) > 1e-12 ? normalize(normal) : face;
    float side = dot(face, ray) < 0.0 ? 1.0 : -1.0;
    hit.face_normal = side * face;
    // A simplified mesh has folded triangles, whose vertex normals still face the right way.
    hit.normal = side < 0.0 && dot(normal, ray) > 0.0 ? -normal : normal;
    return hit;
}
