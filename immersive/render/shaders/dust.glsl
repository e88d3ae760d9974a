// Motes of dust. Each stands for many fines on one parabola, and is a pure function of its source:
// a puff, or a falling particle that it drifts from at a steady speed. A work group takes a source.
#include "loose.glsl"
#include "relief.glsl"
#include "views.glsl"

layout(local_size_x = MAX_MOTES) in;

// The area that a falling particle's fines hide, over that of its sphere; and their drift.
const float FINES_COVER = 1.8;
const float DRIFT_M_S = 0.05;

struct Mote {
    vec3 point_m;  // In the render frame, as is the velocity.
    vec3 velocity_m_s;
    float area_m2;
    float radius_m;
    uint seed;
};

bool find_mote(out Mote mote) {
    int source = int(gl_WorkGroupID.x) - puff_count, lane = int(gl_LocalInvocationIndex);
    if (lane >= motes || (source >= 0 && looseness(source) == 0.0)) return false;
    uint seed = source < 0 ? puffs[gl_WorkGroupID.x].seed : particles[source].id;
    vec4 start = random4(ivec3(seed, lane, 1)), drift = random4(ivec3(seed, lane, 2));
    vec3 from_m, at_m, velocity_m_s, drift_m_s = random_direction(drift.xy) * drift.z;
    vec3 offset = random_direction(start.xy) * sqrt(start.z);
    if (source < 0) {
        Puff puff = puffs[gl_WorkGroupID.x];
        vec3 fall_m_s = vec3(0.0, 0.0, -gravity_m_s2 * puff.age_s);
        velocity_m_s = puff.velocity_m_s + puff.spread_m_s * drift_m_s + fall_m_s;
        from_m = puff.position_m;
        at_m = from_m + (from_m.z - puff.lowest_m) * vec3(offset.xy, 0.0) + (velocity_m_s - 0.5 * fall_m_s) * puff.age_s;
        mote.radius_m = 0.001 + 0.12 * puff.spread_m_s * puff.age_s;
        mote.area_m2 = at_m.z > puff.lowest_m ? puff.area_m2 : 0.0;
    } else {
        Particle particle = particles[source];
        velocity_m_s = particle.velocity_m_s + DRIFT_M_S * drift_m_s;
        from_m = particle.position_m;
        at_m = from_m + 1.5 * particle.radius_m * offset + DRIFT_M_S * drift_m_s * aloft_s[source];
        mote.radius_m = 0.001 + 0.15 * DRIFT_M_S * aloft_s[source];
        mote.area_m2 = FINES_COVER * PI * square(particle.radius_m) * looseness(source);
    }
    // Most motes are faint, and a few are coarse. The mean of this factor is 1.
    mote.area_m2 *= (0.6 + 2.0 * square(square(drift.w))) / float(motes);
    for (int sheet = 0; sheet < sheet_count; ++sheet) {
        if (crosses_sheet(sheet, from_m, at_m, 0.0)) return false;
    }
    mote.seed = seed * MAX_MOTES + uint(lane);
    mote.point_m = render_from_plot(at_m);
    mote.velocity_m_s = vec4(velocity_m_s, 0.0) * plot_rows;
    vec3 place_m = chart_from_point(mote.point_m);
    bool shown = sphere_in_view(0, mote.point_m, 0.05) || sphere_in_view(int(view_count) - 1, mote.point_m, 0.05);
    return shown && mote.area_m2 > 0.0 && place_m.z > fine_height_m(place_m.xy, detail_at(place_m.xy));
}
