// Makes each loose particle's mesh: a ball shrunk onto the surface of the mass, strewn with crumbs.
// Alone or falling, it is a clod and crumbs. All is drawn from its id, and so travels with it.
layout(local_size_x = 64) in;

#include "loose_surface.glsl"
#include "objects.glsl"
#include "relief.glsl"

layout(std430, binding = STORAGE_VERTICES) writeonly buffer NewVertices { Vertex new_vertices[]; };
layout(std430, binding = STORAGE_INSTANCES) buffer NewInstances { Instance new_instances[]; };
// x: how many particles of the last picture are there.
layout(location = 0) uniform ivec4 shaped;

const float BALL = 1.9;  // In usual radii.
const float SHEET_M = 0.0004;

const float CRUMB_DRIFT_M_S = 0.035;

shared uint exposed;
float bound_m;  // The mesh's unit.

vec4 luck(int stream) { return random4(ivec3(own.id, stream, 0)); }

vec3 turned(vec3 v, vec3 axis, float angle_rad) {
    return mix(dot(v, axis) * axis, v, cos(angle_rad)) + sin(angle_rad) * cross(axis, v);
}

vec3 tumbled(vec3 v, int stream, float seconds) {
    vec4 spin = luck(stream);
    return turned(v, random_direction(spin.xy), 6.3 * spin.z + 9.0 * spin.w * seconds);
}

void put_vertex(int index, vec3 at_m, vec3 normal, float shade, float occlusion) {
    uint place = first_vertex + gl_WorkGroupID.x * GRAIN_VERTICES + uint(index);
    uvec2 normal_bits = uvec2(packSnorm2x16(normal.xy), packSnorm2x16(normal.zz));
    new_vertices[place] = Vertex(at_m / bound_m, packUnorm4x8(vec4(vec3(0.5 * shade), occlusion)), floatBitsToUint(luck(0).xy), normal_bits);
}

// A ball of radius 1 with pieces broken off. xyz: the normal; w: the radius.
vec4 clod(vec3 direction) {
    vec4 face = vec4(direction, 1.0);
    for (int i = 0; i < 9; ++i) {
        vec4 cut = luck(10 + i);
        vec3 normal = random_direction(cut.xy);
        float radius = (0.4 + 0.35 * cut.z) / max(dot(normal, direction), 1e-3);
        if (radius < face.w) face = vec4(normal, radius);
    }
    return vec4(normalize(face.xyz + 0.7 * direction), face.w);
}

// `apart` runs from 0 in a mass of soil to 1 on its own.
void make_ball(int corner, float apart, float loose, float seconds) {
    vec4 traits = luck(1), rough = luck(100 + corner);
    vec3 direction = tumbled(ball_corners[corner].xyz, 2, seconds * apart);
    Spot spot = on_surface(BALL * usual_radius_m * direction);
    if (spot.depth < 0.35 || apart > 0.0) exposed = 1u;
    spot.at_m -= spot.normal * own.radius_m * (0.28 * rough.w * rough.w + 0.2 * traits.z - 0.08);
    spot.normal = normalize(spot.normal + 0.5 * (rough.xyz - 0.5) + direction * (0.12 + 0.5 * spot.depth));

    // Few clods are large. One that is at rest lies on the bottom of its sphere.
    vec4 face = clod(ball_corners[corner].xyz);
    float size_m = own.radius_m * mix(0.6 + 0.4 * traits.x, 0.25 + 0.75 * pow(traits.x, 4.0), loose);
    vec3 clod_m = direction * face.w * size_m * (1.0 - 0.15 * rough.w);
    clod_m.z -= (1.0 - loose) * (own.radius_m - 0.5 * size_m);
    vec3 normal = normalize(mix(spot.normal, tumbled(face.xyz, 2, seconds * apart), apart) + 1e-4 * direction);
    float occlusion = mix(1.0 - 0.6 * spot.depth - 0.5 * rough.w * rough.w, 1.0, apart);
    put_vertex(corner, held_in(mix(spot.at_m, clod_m, apart), SHEET_M), normal, 0.94 + 0.12 * rough.x, occlusion);
}

// Crumbs gather on the side that is bare. `inward` points into the mass, and is 0 deep inside it.
void make_crumb(int crumb, vec3 inward, float apart, float loose, float seconds) {
    vec4 place = luck(200 + crumb), traits = luck(220 + crumb);
    vec3 direction = random_direction(place.xy);
    Spot spot = on_surface(BALL * usual_radius_m * normalize(direction - inward));
    float size_m = own.radius_m * (0.1 + 0.14 * traits.x + 0.26 * pow(traits.x, 7.0));

    vec3 lying_m = vec3(direction.xy * (own.radius_m - 0.5 * size_m), 0.5 * size_m - own.radius_m);
    vec3 flying_m = direction * (0.7 * own.radius_m + CRUMB_DRIFT_M_S * place.z * seconds);
    vec3 centre_m = mix(spot.at_m + (0.45 * place.w - 0.3) * size_m * spot.normal, mix(lying_m, flying_m, loose), apart);
    for (int corner = 0; corner < 6; ++corner) {
        vec4 rough = luck(300 + 6 * crumb + corner);
        vec3 axis = vec3(equal(ivec3(corner >> 1), ivec3(0, 1, 2))) * float(1 - 2 * (corner & 1));
        axis = tumbled(axis * (0.8 + 0.2 * rough.w) + 0.35 * (rough.xyz - 0.5), 240 + crumb, seconds * apart);
        vec3 normal = normalize(normalize(axis) + (1.0 - apart) * spot.normal);
        put_vertex(BALL_VERTICES + 6 * crumb + corner, held_in(centre_m + size_m * axis, SHEET_M), normal, 0.88 + 0.3 * traits.y, mix(0.85 + 0.3 * dot(axis, spot.normal), 1.0, apart));
    }
}

void main() {
    int me = int(gl_WorkGroupID.x), lane = int(gl_LocalInvocationIndex);
    bool there = me < particle_count;
    own = particles[me];
    if (lane == 0) exposed = 0u;
    find_neighbours(there);

    float apart = 0.0, seconds = aloft_s[me];
    bound_m = 2.4 * max(usual_radius_m, own.radius_m) + CRUMB_DRIFT_M_S * seconds;
    if (there && lane < BALL_VERTICES + CRUMBS) {
        // Deep in a poured bed the density is about 5, and a particle on its own has 1.
        float density, loose = looseness(me);
        vec3 inward = mean_near(vec3(0.0), density).xyz / usual_radius_m;
        apart = smoothfall(mix(1.9, 7.0, loose), mix(1.2, 3.2, loose), density);
        bool buried = apart == 0.0 && density > 4.4 && dot(inward, inward) < 0.008;
        if (!buried) {
            vec3 place_m = chart_from_point(render_from_plot(own.position_m));
            ground_m = own.position_m.z - place_m.z + fine_height_m(place_m.xy, detail_at(place_m.xy));
            if (lane < BALL_VERTICES) make_ball(lane, apart, loose, seconds);
            else make_crumb(lane - BALL_VERTICES, 0.9 * inward * inversesqrt(dot(inward, inward) + 0.02), apart, loose, seconds);
        }
    }
    together();
    if (lane != 0) return;

    int index = groups[SOIL_GROUP].x + 2 * me;
    Instance old = new_instances[index], now;
    old.traits = uint(SOIL_GROUP << 8 | (has_flag(old, FLAG_CASTS) ? FLAG_GONE : 0));
    for (int row = 0; row < 3; ++row) now.anchor_from_mesh[row] = vec4(bound_m * body_rows[row].xyz, dot(body_rows[row].xyz, own.position_m));
    now.lod = grain_lod;
    now.label = SOIL_LABEL;
    now.traits = uint(SOIL_GROUP << 8 | (exposed != 0u ? FLAG_SEEN | FLAG_CASTS | FLAG_ROCK | FLAG_SOIL : 0));
    now.ground_m = float(first_vertex + uint(me) * GRAIN_VERTICES);
    new_instances[index] = now;
    new_instances[index + 1] = me < shaped.x ? old : Instance(now.anchor_from_mesh, now.lod, 0u, uint(SOIL_GROUP << 8), 0.0);
}
