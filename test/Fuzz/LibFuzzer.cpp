// Connects a fuzz target, as GCC instruments it, to libFuzzer.

#include "Fuzz.h"

// GCC has only the kind of coverage callback that libFuzzer refuses. So the linker sends the calls
// here, to count in a section that libFuzzer reads.
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t counters[1 << 18];

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

__attribute__((no_sanitize("address", "undefined"))) void __wrap___sanitizer_cov_trace_pc() {
  // A distance is the same in every process, as -fork and -merge need.
  auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) -
                reinterpret_cast<uintptr_t>(counters);
  ++counters[caller / 4 % sizeof counters];
}

void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ptxopt::fuzz::testInput({reinterpret_cast<const char *>(data), size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
