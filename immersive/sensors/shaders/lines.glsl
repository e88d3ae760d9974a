// A pass in which a work group takes one row or column, and each invocation a stretch of it.

const int STRETCHES = 128;
layout(local_size_x = 128) in;
layout(location = 0) uniform ivec4 job;  // xy: a step along the line

struct Stretch {
    ivec3 start;
    ivec3 along;
    int count;
    int line_count;
};

Stretch own_stretch(ivec2 size) {
    ivec2 axis = abs(job.xy);
    int line_count = size.x * axis.x + size.y * axis.y, each = (line_count + STRETCHES - 1) / STRETCHES;
    int first = each * int(gl_LocalInvocationID.x);
    ivec2 start = axis.yx * int(gl_WorkGroupID.x) + max(-job.xy, 0) * (size - 1) + first * job.xy;
    return Stretch(ivec3(start, 0), ivec3(job.xy, 0), clamp(line_count - first, 0, each), line_count);
}
