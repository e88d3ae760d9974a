// Charge beyond the full well runs along its line, half each way, filling the wells that it meets.
// Full pixels are left as they are, for the readout to clip.
#include "detector.glsl"
#include "lines.glsl"

layout(binding = 0, r32f) coherent uniform image2DArray charge_image;

// A stretch hands on max(c + x, y) of the charge c that enters it, so stretches can be chained.
shared vec2 effects[STRETCHES];

// What a pixel adds to the flow, or if negative the room that it has.
float surplus_e(float charge_e) {
    return (charge_e - full_well_e) * (charge_e > full_well_e ? 0.5 * spill : 1.0);
}

void flow(ivec3 start, ivec3 along, int count, int first, int step) {
    vec2 effect = vec2(0.0);
    for (int i = 0; i < count; ++i) {
        effect += surplus_e(imageLoad(charge_image, start + i * along).x);
        effect.y = max(effect.y, 0.0);
    }
    barrier();
    effects[gl_LocalInvocationID.x] = effect;
    barrier();
    float flow_e = 0.0;
    for (int i = first; i != int(gl_LocalInvocationID.x); i += step) flow_e = max(flow_e + effects[i].x, effects[i].y);
    for (int i = 0; i < count; ++i) {
        ivec3 pixel = start + i * along;
        float charge_e = imageLoad(charge_image, pixel).x;
        if (flow_e > 0.0 && charge_e < full_well_e) imageStore(charge_image, pixel, vec4(min(charge_e + flow_e, full_well_e)));
        flow_e = max(flow_e + surplus_e(charge_e), 0.0);
    }
}

void main() {
    Stretch own = own_stretch(imageSize(charge_image).xy);
    flow(own.start, own.along, own.count, 0, 1);
    flow(own.start + (own.count - 1) * own.along, -own.along, own.count, STRETCHES - 1, -1);
}
