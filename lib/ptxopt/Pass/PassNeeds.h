// What a pass asks of the build and of the other passes. The planner and the passes read this, and
// never a pass's name, so a plugin can ask for all that a built-in pass can.

#pragma once

#include <cstdint>

namespace ptxopt {

struct PassNeeds {
  /// It reads World::host. A unit's passes then wait until its host side has been compiled.
  bool hostSide = false;
  /// The same, but only to see whether the host hands out device functions and objects. World::host
  /// is empty if the unit shows no sign of that, or if another pass needs `hostAddresses`.
  bool hostPointers = false;
  /// It does more if it sees the whole program. Under -rdc the device link then joins the units'
  /// PTX, and runs the pipeline on that.
  bool closedWorld = false;
  /// The host gets the real addresses of functions, so all are kept, and keep their addresses.
  bool realAddresses = false;
  /// Pointers hold the host's addresses, so the final link builds anew each unit that has any.
  bool hostAddresses = false;
  /// The final link calls Pass::checkProgram.
  bool otherUnits = false;
  /// Each indirect call and each recursion is checked at run time.
  bool checkedCalls = false;
  /// It makes indirect calls direct, and itself adds the checks that `checkedCalls` asks for.
  bool directCalls = false;
  /// Recursions become loops where they can.
  bool flatRecursion = false;
  /// It reads World::hazards.
  bool sourceHazards = false;
  /// With `hostPointers`: it reads HostFunction::device, for the functions and classes that only
  /// the host hands out.
  bool deviceVersions = false;

  /// Adds those of another pass.
  void merge(const PassNeeds &other);
};

/// A pass's place in a pipeline that a link puts together from those of several units. Within a
/// stage, passes keep the order in which they were given.
enum class Stage : uint8_t {
  Transform,
  /// It changes what pointers hold, which the earlier passes would not understand.
  TranslatePointers,
  /// It checks the code as it will run.
  Check,
};

} // namespace ptxopt
