// The views of one draw, in the render frame. Depth is near / z: reversed, with no far plane.

const int LENS_BANDS = 32;

struct View {
    vec4 right;
    vec4 down;
    vec4 forward;
    vec4 eye_m;
    vec4 tangents;  // left, right, down, up
};

layout(std140, binding = BLOCK_VIEWS) uniform Views {
    vec2 target_px;
    float view_count;
    float near_m;
    vec4 own_px;  // See inset.py. A picture that stands alone is its own whole.
    vec4 whole_px;
    float detail_tangent;
    float is_inset;
    View views[2];
    float fovea_tangent;  // See savings.py.
    float coarseness;
    float most_taps;
    vec4 lens_spans[LENS_BANDS];
};

// x, y in pixels and depth, all times z; then z.
vec4 pixels_from_render(int view, vec3 point_m) {
    vec3 offset_m = point_m - views[view].eye_m.xyz;
    vec2 across = vec2(dot(offset_m, views[view].right.xyz), -dot(offset_m, views[view].down.xyz));
    float z = dot(offset_m, views[view].forward.xyz);
    vec4 t = views[view].tangents;
    return vec4((across - t.xz * z) * target_px / (t.yw - t.xz), near_m, z);
}

vec2 pixel_tangents(int view, vec2 at_px) {
    return mix(views[view].tangents.xz, views[view].tangents.yw, at_px / target_px);
}

// The ray through a place on the target, scaled to z = 1.
vec3 pixel_ray(int view, vec2 at_px) {
    vec2 t = pixel_tangents(view, at_px);
    return views[view].forward.xyz + t.x * views[view].right.xyz - t.y * views[view].down.xyz;
}

// A pixel's width at unit z.
float pixel_tangent(int view) {
    return (views[view].tangents.y - views[view].tangents.x) / target_px.x;
}

bool sphere_in_view(int view, vec3 centre_m, float radius_m) {
    vec3 offset_m = centre_m - views[view].eye_m.xyz;
    vec2 across = vec2(dot(offset_m, views[view].right.xyz), -dot(offset_m, views[view].down.xyz));
    float z = dot(offset_m, views[view].forward.xyz);
    vec4 t = views[view].tangents;
    vec4 inside_m = (across.xxyy - t * z) * vec4(1, -1, 1, -1) * inversesqrt(1.0 + t * t);
    return all(greaterThan(inside_m, vec4(-radius_m)));
}

bool off_target(ivec3 pixel) { return any(greaterThanEqual(pixel.xy, ivec2(target_px))); }
