// A triangle rasteriser in compute, with homogeneous edge functions (Olano and Greer 1997), so
// that nothing is clipped. One invocation fills a small triangle; big ones are cut into blocks
// for a second dispatch, which defines BIG.
//
// The includer defines BIG_QUEUE, SMALL_TEXELS and:
//   bool first_triangle(out uint id)             of this work group's bundle, if it has work
//   bool find_corners(uint id, out int target, out mat3x4 projected, out bool one_sided)
//                                                each: x, y in texels and closeness, times w; then w
//   ivec2 target_texels(int target)
//   bool first_round()                           whether big triangles are still to be queued
//   bool worth_drawing(int target, ivec2 low, ivec2 high)
//   void cover(int target, ivec2 texel, int s, float closeness, uint id)
#include "queues.glsl"
#include "samples.glsl"

const int BLOCK_TEXELS = 32;
const float NEAREST_W = 0.02;

struct Triangle {
    int target;
    ivec2 low, high;
    mat3 edges;        // Each column is an edge's equation, in texels from `low`.
    vec3 plane;        // Closeness, likewise.
    vec2 closeness;    // Its least and greatest.
};

void enclose(vec4 a, vec4 b, inout vec4 box) {
    bool ahead = a.w > NEAREST_W;
    if (ahead) box = vec4(min(box.xy, a.xy / a.w), max(box.zw, a.xy / a.w));
    if (ahead != (b.w > NEAREST_W)) {
        vec2 crossing = mix(a.xy, b.xy, (NEAREST_W - a.w) / (b.w - a.w)) / NEAREST_W;
        box = vec4(min(box.xy, crossing), max(box.zw, crossing));
    }
}

bool set_up(uint id, out Triangle t) {
    mat3x4 corners;
    bool one_sided;
    if (!find_corners(id, t.target, corners, one_sided)) return false;
    vec4 a = corners[0], b = corners[1], c = corners[2];

    vec4 box = vec4(1e9, 1e9, -1e9, -1e9);
    enclose(a, b, box);
    enclose(b, c, box);
    enclose(c, a, box);
    float margin = SAMPLES == 1 ? 0.002 : 0.377;
    box = clamp(box, -8.0, 1e5) - 0.5;
    t.low = max(ivec2(ceil(box.xy - margin)), 0);
    t.high = min(ivec2(floor(box.zw + margin)), target_texels(t.target) - 1);
    if (any(greaterThan(t.low, t.high))) return false;

    vec3 w = vec3(a.w, b.w, c.w), z = vec3(a.z, b.z, c.z);
    vec2 from = vec2(t.low) + 0.5;
    vec3 p = vec3(a.xy - from * a.w, a.w), q = vec3(b.xy - from * b.w, b.w), r = vec3(c.xy - from * c.w, c.w);
    t.edges = mat3(cross(q, r - q), cross(r, p - r), cross(p, q - p));
    float area = dot(p, t.edges[0]);
    if (area == 0.0 || (area < 0.0 && one_sided)) return false;
    t.edges /= area;

    bool ahead = min(w.x, min(w.y, w.z)) > NEAREST_W;
    vec3 ends = z / w;
    t.closeness = ahead ? vec2(min(ends.x, min(ends.y, ends.z)), max(ends.x, max(ends.y, ends.z))) : vec2(1e-9, 1.0);
    // Measured from one corner, a far and tiny triangle keeps its precision.
    float base = ahead ? ends.x : 0.0;
    t.plane = t.edges * (z - base * w) + vec3(0.0, 0.0, base);
    // Neighbours overlap by a thousandth of a texel, so that rounding opens no pinhole.
    for (int i = 0; i < 3; ++i) t.edges[i].z += 0.001 * (abs(t.edges[i].x) + abs(t.edges[i].y));
    return true;
}

// How far outside each edge a texel's centre may lie, with a sample inside.
vec3 sample_slack(Triangle t) {
    return (SAMPLES == 1 ? 0.01 : 0.38) * (abs(vec3(1, 0, 0) * t.edges) + abs(vec3(0, 1, 0) * t.edges));
}

void fill(Triangle t, ivec2 texel, uint id) {
    for (int s = 0; s < SAMPLES; ++s) {
        vec3 at = vec3(vec2(texel - t.low) + sample_offset_px(s), 1.0);
        if (all(greaterThanEqual(at * t.edges, vec3(0.0)))) {
            cover(t.target, texel, s, clamp(dot(at, t.plane), t.closeness.x, t.closeness.y), id);
        }
    }
}

#ifdef BIG
layout(local_size_x = 8, local_size_y = 4) in;

void main() {
    if (work_index() >= queued(BIG_QUEUE)) return;
    uvec2 piece = item(BIG_QUEUE, work_index());
    Triangle t;
    if (!set_up(piece.x, t)) return;
    ivec2 corner = ivec2(piece.y & 0xffffu, piece.y >> 16);
    ivec2 first = max(corner, t.low) + ivec2(gl_LocalInvocationID.xy);
    ivec2 last = min(corner + BLOCK_TEXELS - 1, t.high);
    vec3 slack = sample_slack(t);
    for (int y = first.y; y <= last.y; y += 4) {
        for (int x = first.x; x <= last.x; x += 8) {
            if (all(greaterThanEqual(vec3(ivec2(x, y) - t.low, 1.0) * t.edges, -slack))) fill(t, ivec2(x, y), piece.x);
        }
    }
}
#else
layout(local_size_x = BUNDLE) in;

void queue_blocks(Triangle t, uint id) {
    ivec2 first = t.low & ~(BLOCK_TEXELS - 1);
    const float HALF = 0.5 * BLOCK_TEXELS;
    vec3 reach = HALF * (abs(vec3(1, 0, 0) * t.edges) + abs(vec3(0, 1, 0) * t.edges));
    for (int y = first.y; y <= t.high.y; y += BLOCK_TEXELS) {
        for (int x = first.x; x <= t.high.x; x += BLOCK_TEXELS) {
            vec3 middle = vec3(vec2(ivec2(x, y) - t.low) + HALF - 0.5, 1.0);
            if (any(lessThan(middle * t.edges + reach, vec3(0.0)))) continue;
            if (!worth_drawing(t.target, ivec2(x, y), ivec2(x, y) + BLOCK_TEXELS - 1)) continue;
            put(BIG_QUEUE, reserve(BIG_QUEUE, 1u, QUEUE_ROW), uvec2(id, x | y << 16));
        }
    }
}

void main() {
    uint id;
    if (!first_triangle(id)) return;
    id += gl_LocalInvocationID.x;
    Triangle t;
    if (!set_up(id, t) || !worth_drawing(t.target, t.low, t.high)) return;
    ivec2 size = t.high - t.low + 1;
    if (size.x * size.y > SMALL_TEXELS) {
        if (first_round()) queue_blocks(t, id);
        return;
    }
    // Each row is cut down to where its edges may let a sample in.
    vec3 per_x = vec3(1, 0, 0) * t.edges, per_y = vec3(0, 1, 0) * t.edges;
    vec3 room = vec3(0, 0, 1) * t.edges + sample_slack(t);
    vec3 step = -1.0 / mix(per_x, vec3(1e-30), equal(per_x, vec3(0.0)));
    for (int y = 0; y < size.y; ++y) {
        vec3 at = (room + float(y) * per_y) * step;
        vec3 from = mix(vec3(0.0), at, lessThan(step, vec3(0.0))), to = mix(at, vec3(size.x - 1), lessThan(step, vec3(0.0)));
        int first = int(ceil(clamp(max(from.x, max(from.y, from.z)), 0.0, float(size.x))));
        int last = int(floor(clamp(min(to.x, min(to.y, to.z)), -1.0, float(size.x - 1))));
        for (int x = first; x <= last; ++x) fill(t, t.low + ivec2(x, y), id);
    }
}
#endif
