// Calls the includer's `void visit(ivec3 pixel)` over a veil's box and a pixel round it.
#include "veil.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

void main() {
    int view = int(gl_GlobalInvocationID.z);
    ivec2 low = max(-ivec2(veil_boxes[4 * view], veil_boxes[4 * view + 1]) - 1, 0) + ivec2(gl_GlobalInvocationID.xy);
    ivec2 high = min(ivec2(veil_boxes[4 * view + 2], veil_boxes[4 * view + 3]) + 1, ivec2(target_px) - 1);
    ivec2 stride = 8 * ivec2(gl_NumWorkGroups.xy);
    for (int y = low.y; y <= high.y; y += stride.y) {
        for (int x = low.x; x <= high.x; x += stride.x) visit(ivec3(x, y, view));
    }
}
