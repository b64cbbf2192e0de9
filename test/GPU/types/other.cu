#include "classes.h"

namespace {
struct Twin : Body {};
template <int number> struct Heavy : Ion {
  BOTH int mass() const override { return number; }
};
__global__ void buildHeavy(void *place) { new (place) Heavy<60>; }
} // namespace

Body *otherIon() {
  Ion *place = room<Ion>();
  buildHeavy<<<1, 1>>>(place);
  SYNC();
  return place;
}
Body *otherTwin() { return builtOnDevice<Twin>(); }
