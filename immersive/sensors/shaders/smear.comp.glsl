// The light that each pixel's charge passes under, as a mean over the time of a whole transfer.
// The line is walked from the readout register. job.z is 1 if the reset smears too.
#include "lines.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray rates;
layout(binding = 0) writeonly uniform image2DArray smear_image;

shared float sums[STRETCHES];

void main() {
    Stretch own = own_stretch(textureSize(rates, 0).xy);
    float sum = 0.0;
    for (int i = 0; i < own.count; ++i) sum += texelFetch(rates, own.start + i * own.along, 0).x;
    sums[gl_LocalInvocationID.x] = sum;
    barrier();
    float passed = 0.0;
    for (int i = 0, end = job.z != 0 ? STRETCHES : int(gl_LocalInvocationID.x); i < end; ++i) passed += sums[i];
    for (int i = 0; i < own.count; ++i) {
        ivec3 pixel = own.start + i * own.along;
        imageStore(smear_image, pixel, vec4(passed / float(own.line_count)));
        if (job.z == 0) passed += texelFetch(rates, pixel, 0).x;
    }
}
