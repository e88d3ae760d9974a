// Marks the shadow pages that dust will read: no pixel asks for those of empty space.
#include "dust.glsl"
#include "pages_wanted.glsl"

void main() {
    Mote mote;
    if (find_mote(mote)) want_point(mote.point_m);
}
