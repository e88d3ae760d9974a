// A veil is summed by atomics in an image, and then laid over the picture. Passes over it keep to
// the box that was touched, and the last of them leaves it empty.
#include "views.glsl"

// Dust adds its optical depth to the first layer, and that times its radiance to the second. These
// steps resolve Earthshine, and hold a sunlit depth of some hundreds.
const float DUST_STEPS = 4096.0;
const float STEPS_PER_W_M2_SR = 32.0;

// Two layers a view.
layout(binding = 1, r32ui) uniform uimage2DArray veil_image;
// For each view, the touched box: minus its low corner, then its high one.
layout(std430, binding = 1) buffer VeilBoxes { int veil_boxes[8]; };

void touch_veil(int view, ivec2 low, ivec2 high) {
    ivec4 box = ivec4(-low, high);
    for (int i = 0; i < 4; ++i) {
        if (box[i] > veil_boxes[4 * view + i]) atomicMax(veil_boxes[4 * view + i], box[i]);
    }
}

void add_to_veil(ivec3 pixel, int layer, uint amount) { imageAtomicAdd(veil_image, ivec3(pixel.xy, 2 * pixel.z + layer), amount); }

float veil_at(ivec3 pixel, int layer) {
    return float(imageLoad(veil_image, ivec3(clamp(pixel.xy, ivec2(0), ivec2(target_px) - 1), 2 * pixel.z + layer)).x);
}
