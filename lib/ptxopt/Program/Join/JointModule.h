// Puts the modules of units that meet together, so that each variable exists once.

#pragma once

#include "ptxopt/Program/Join/UnitModule.h"

namespace ptxopt {

/// A unit of a group, as it is in one variant.
struct Member {
  UnitModule source;
  /// Its share of the constant bank, with the copies of other units' constants.
  uint64_t constantBytes;
  /// After the passes.
  std::unique_ptr<Module> module = nullptr;
  /// Whether it is its group's only one, and nvlink has to lay out its shared memory all the same.
  bool needsOwnLink = false;
  StackGrowth stackGrowth = {};
};

/// Before the passes: chooses the constants that go to global memory, if the members have more
/// than one bank holds.
Error shareConstantBank(MutableArrayRef<Member> members);

/// After them: makes each member a relocatable unit, which names the originals of its imports.
void connect(MutableArrayRef<Member> members);

/// And then: all of them as one module.
Expected<std::unique_ptr<Module>> linkMembers(ArrayRef<Member> members);

} // namespace ptxopt
