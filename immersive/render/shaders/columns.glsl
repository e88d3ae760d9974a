// The Chapman function: a slant column of exponential air over the upright one. The distance from
// the body's centre is in scale heights. sky/dust.py has the same approximation.
#include "common.glsl"

float air_masses(float radius_heights, float cosine) {
    float root = sqrt(0.5 * radius_heights), y = root * abs(cosine);
    float upward = root / (0.656 * y + sqrt(0.118336 * y * y + 1.0 / PI));
    if (cosine >= 0.0) return upward;
    float sine = sqrt(max(1.0 - cosine * cosine, 0.01));
    return sqrt(2.0 * PI * radius_heights * sine) * exp(min(radius_heights * (1.0 - sine), 30.0)) - upward;
}
