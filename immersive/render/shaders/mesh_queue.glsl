// A work group's meshes join QUEUE together. Apart, each would wait its turn at the queue's head, and
// one invocation would write all of a vehicle's thousands of jobs.
// The includer defines QUEUE and MESHES_EACH, and every invocation calls `begin_meshes` and `end_meshes`.
#include "objects.glsl"

const uint GROUP = 64u, FEW_BUNDLES = 8u, ROOM = GROUP * MESHES_EACH;

layout(local_size_x = GROUP) in;

// Each is a first job, a count and a place. Small ones fill it from the front, and large ones from the back.
shared uvec4 meshes[ROOM];
shared uint small_count, large_count, job_count, first_job;

void begin_meshes() {
    if (gl_LocalInvocationIndex == 0u) small_count = large_count = job_count = 0u;
    barrier();
}

// A job is (instance | target << 24, bundle).
void queue_mesh(uint instance, int target, Lod lod) {
    uint index = lod.bundles > FEW_BUNDLES ? ROOM - 1u - atomicAdd(large_count, 1u) : atomicAdd(small_count, 1u);
    meshes[index] = uvec4(instance | uint(target) << 24, lod.first_bundle, lod.bundles, atomicAdd(job_count, lod.bundles));
}

void put_jobs(uvec4 mesh, uint first, uint step) {
    for (uint i = first; i < mesh.z; i += step) put(QUEUE, first_job + mesh.w + i, mesh.xy + uvec2(0u, i));
}

void end_meshes() {
    uint me = gl_LocalInvocationIndex;
    barrier();
    if (me == 0u && job_count != 0u) first_job = reserve(QUEUE, job_count, QUEUE_ROW);
    barrier();
    for (uint i = me; i < small_count; i += GROUP) put_jobs(meshes[i], 0u, 1u);
    for (uint i = ROOM - large_count; i < ROOM; ++i) put_jobs(meshes[i], me, GROUP);
}
