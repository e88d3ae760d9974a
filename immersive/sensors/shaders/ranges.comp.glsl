// Where rays meet what the view has just drawn. They start at its eye or near it, and lie within it.
//
// A ray is met with the plane of the pixel that it points at, and the point found names a better
// pixel. On the ground it is then carried from the mesh to the heights themselves.
#include "reflectance.glsl"
#include "relief.glsl"
#include "shadows.glsl"
#include "shape.glsl"
#include "skin.glsl"

layout(local_size_x = 64) in;
layout(location = 0) uniform ivec4 job;  // x: how many echoes; y: how many for each ray, 1 or 7
layout(location = 1) uniform vec4 fan;   // x: the angle of the six that ring a ray

struct Ray {
    vec4 origin_m;
    vec4 direction;
};

struct Echo {
    vec3 normal;
    float range_m;  // Negative for the sky.
    uint label;
    float sun;
    float reflectivity;  // Straight back, as a share of a white matt board that faces the ray.
};

layout(std430, binding = 0) readonly buffer Rays { Ray rays[]; };
layout(std430, binding = 1) writeonly buffer Echoes { Echo echoes[]; };

ivec3 pixel_of(vec3 point_m) {
    vec4 seen = pixels_from_render(0, point_m);
    return ivec3(clamp(seen.xy / max(seen.w, 1e-9), vec2(0.0), target_px - 0.5), 0);
}

float clearance_m(vec3 point_m) {
    vec3 place_m = chart_from_point(point_m);
    return place_m.z - fine_height_m(place_m.xy, detail_at(place_m.xy));
}

// Secant steps that keep near the guess. A ray that only grazes gets its nearest approach.
float range_to_heights_m(vec3 origin_m, vec3 direction, float guess_m) {
    vec2 best = vec2(guess_m, clearance_m(origin_m + guess_m * direction));
    float next_m = guess_m * (best.y > 0.0 ? 1.001 : 0.999);
    for (int i = 0; i < 5; ++i) {
        float gap_m = clearance_m(origin_m + next_m * direction);
        float sink = max((best.y - gap_m) / (next_m == best.x ? 1.0 : next_m - best.x), 0.02);
        if (abs(gap_m) < abs(best.y)) best = vec2(next_m, gap_m);
        next_m = clamp(best.x + best.y / sink, 0.97 * guess_m, 1.03 * guess_m);
    }
    return best.x;
}

Echo echo_of(vec3 origin_m, vec3 direction) {
    vec3 eye_m = views[0].eye_m.xyz;
    float range_m = 1e12;
    ivec3 pixel = ivec3(-1);
    bool on_object = false;
    Hit hit;
    for (int i = 0; i < 4; ++i) {
        ivec3 next = pixel_of(origin_m + range_m * direction);
        float depth = nearest_depth(next);
        if (next == pixel || depth == 0.0) break;
        pixel = next;
        vec3 point_m = eye_m + pixel_ray(0, vec2(pixel.xy) + 0.5) * (near_m / depth);
        range_m = dot(point_m - origin_m, direction);
        on_object = depth > ground_depth(pixel);
        if (on_object) {
            hit = hit_at(pixel, 0);
            vec3 off_m = point_m - origin_m - range_m * direction;
            range_m += dot(off_m, hit.face_normal) / min(dot(direction, hit.face_normal), -0.2);
        }
    }
    if (pixel.z < 0) return Echo(vec3(0.0), -1.0, 0u, 0.0, 0.0);

    if (on_object || SMALL_BODY != 0) {
        float sun = LIT != 0 ? sun_at_hit(hit) : 0.0;
        Regolith soil = Regolith(hit.normal, hit.normal, 1.0, vec3(1.0), 1.0, hit.point_m);
        if (is_shape(hit.instance)) soil = regolith_at(hit, 0.0);
        float mu = max(-dot(soil.normal, direction), 0.01);
        vec3 brdf = ground_reflectance(vec3(soil.brightness), mu, mu, 1.0) * soil.tint;
        if (has_flag(hit.instance, FLAG_ROCK)) {
            brdf = stone(materials[hit.instance.traits >> 16].color * vertex_color(hit).rgb, mu, mu, 1.0);
        } else if (!has_flag(hit.instance, FLAG_SOIL) && !is_shape(hit.instance)) {
            vec3 aside = pixel_tangent(0) * views[0].right.xyz, below = pixel_tangent(0) * views[0].down.xyz;
            Skin skin = model_skin(hit, pixel_ray(0, vec2(pixel.xy) + 0.5), aside, below);
            brdf = lambert(skin.diffuse) + glossy(skin.specular, skin.roughness, hit.normal, -direction, -direction);
        }
        return Echo(soil.normal, range_m, hit.instance.label, sun, PI * mu * brdf.r);
    }
    range_m = range_to_heights_m(origin_m, direction, range_m);
    vec3 point_m = origin_m + range_m * direction;
    vec2 offset_m = chart_from_point(point_m).xy;
    Detail detail = detail_at(offset_m);
    Ground ground = ground_at(offset_m, detail);
    mat3 axes = axes_at(offset_m);
    float mu = max(-dot(axes * ground.normal, direction), 0.01), sun = 0.0;
    if (LIT != 0) {
        sun = sun_visible(exact_asin(dot(sun_direction, axes[2])), ground.skyline_rad);
        sun *= sun_past_objects(receiver_m(point_m), vec3(0.0));
    }
    vec3 brdf = ground_reflectance(vec3(ground.brightness), mu, mu, 1.0) * drape_at(offset_m, detail);
    return Echo(axes * ground.normal, range_m, 0u, sun, PI * mu * brdf.r);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= uint(job.x)) return;
    Ray ray = rays[index / uint(job.y)];
    vec3 axis = ray.direction.xyz, across = normalize(cross(views[0].down.xyz, axis));
    float spoke = float(index % uint(job.y)), turn = spoke * PI / 3.0;
    vec3 aside = min(spoke, 1.0) * fan.x * (cos(turn) * across + sin(turn) * cross(axis, across));
    echoes[index] = echo_of(ray.origin_m.xyz, normalize(axis + aside));
}
