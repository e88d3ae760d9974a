// A plan's lines. What lies behind a ridge shows faintly, since a planner wants to see all of it.
#include "segments.glsl"

struct Point {
    vec4 place;  // w: the half width of the segment that begins here, in pixels
    vec4 paint;
};

layout(location = 0) uniform vec4 render_from_sketch[3];  // Rows.
layout(location = 3) uniform ivec4 job;  // x: 1 to paint; y: 1 for the dark outline
layout(std430, binding = 0) readonly buffer Points { Point points[]; };

// Far ground is drawn coarsely, and may stand a little over a line that lies on it.
const float SLACK = 1.04, HIDDEN = 0.3;
const float USUAL_PIXEL = 0.0012;

vec4 projected(int view, vec3 place_m) {
    vec4 p = vec4(place_m, 1.0);
    return pixels_from_render(view, vec3(dot(render_from_sketch[0], p), dot(render_from_sketch[1], p), dot(render_from_sketch[2], p)));
}

void main() {
    int n = int(gl_WorkGroupID.x), view = int(gl_WorkGroupID.z);
    if (points[n].place.w == 0.0) return;
    vec4 a = projected(view, points[n].place.xyz), b = projected(view, points[n + 1].place.xyz);
    float radius_px = min(points[n].place.w * clamp(USUAL_PIXEL / pixel_tangent(view), 1.0, 2.0), 6.0);
    // Near by, it must not show through the rover.
    bool far = min(a.w, b.w) > 30.0;
    vec4 paint = job.y != 0 ? vec4(0.0, 0.0, 0.0, 0.7) : points[n].paint;
    draw_segment(a, b, radius_px + float(job.y), paint, far ? SLACK : 1.01, far ? HIDDEN : 0.0, job.x != 0);
}
