const float PI = 3.14159265358979;

float square(float x) { return x * x; }

float largest(vec4 v) { return max(max(v.x, v.y), max(v.z, v.w)); }

float largest(vec2 v) { return max(v.x, v.y); }

// From 0 at `high` to 1 at `low`. GLSL leaves smoothstep undefined with its edges that way round.
float smoothfall(float high, float low, float x) { return smoothstep(-high, -low, -x); }

float luminance(vec3 rgb) { return dot(rgb, vec3(0.2126, 0.7152, 0.0722)); }

// Built-in inverse functions may be 1e-4 rad out, which is 2% of the Sun's radius.
// Abramowitz and Stegun 4.4.46 is good to 2e-8, and the series keeps small angles exact.
float exact_asin(float x) {
    float a = min(abs(x), 1.0);
    float p = ((((((-0.0012624911 * a + 0.0066700901) * a - 0.0170881256) * a + 0.0308918810) * a
        - 0.0501743046) * a + 0.0889789874) * a - 0.2145988016) * a + 1.5707963050;
    return a < 0.05 ? x * (1.0 + x * x * (1.0 / 6.0 + 0.075 * x * x))
                    : sign(x) * (0.5 * PI - sqrt(1.0 - a) * p);
}

// Visible share of a uniform disc whose centre is `clearance` radii above a straight edge.
float disc_visible(float clearance) {
    float x = clamp(clearance, -1.0, 1.0);
    float share = 0.5 + (asin(x) + x * sqrt(1.0 - x * x)) / PI;
    return abs(x) == 1.0 ? max(x, 0.0) : clamp(share, 0.0, 1.0);
}
