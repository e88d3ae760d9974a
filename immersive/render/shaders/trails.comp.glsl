// One trail. A work group takes a segment, or else the dot that marks the present.
#include "segments.glsl"

layout(location = 0) uniform vec4 render_from_trail[3];  // Rows.
layout(location = 3) uniform vec4 now;  // xyz: in the render frame; w: seconds into the trail
layout(location = 4) uniform vec4 paint;
layout(location = 5) uniform ivec4 job;  // x: points; y: 1 to paint
layout(std430, binding = 0) readonly buffer Points { vec4 points[]; };

const float HALF_WIDTH_PX = 0.8, DOT_PX = 3.0;
const float AHEAD_OPACITY = 0.45;

vec4 projected(int view, vec4 point) {
    vec4 p = vec4(point.xyz, 1.0);
    return pixels_from_render(view, vec3(dot(render_from_trail[0], p), dot(render_from_trail[1], p), dot(render_from_trail[2], p)));
}

void main() {
    int n = int(gl_WorkGroupID.x), view = int(gl_WorkGroupID.z);
    bool is_dot = n == job.x - 1;
    vec4 a = is_dot ? pixels_from_render(view, now.xyz) : projected(view, points[n]);
    vec4 b = is_dot ? a : projected(view, points[n + 1]);
    float opacity = is_dot || points[n].w < now.w ? 1.0 : AHEAD_OPACITY;
    draw_segment(a, b, is_dot ? DOT_PX : HALF_WIDTH_PX, vec4(paint.rgb, opacity), 1.0, 0.0, job.y != 0);
}
