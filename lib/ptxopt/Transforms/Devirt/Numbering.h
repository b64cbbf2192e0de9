#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Function numbers lie in this range. That is clear of the small integers that programs use as
/// sentinels and of the offsets that ptxas hands out, and still fits in 32 bits as those do.
inline constexpr uint32_t functionNumbersBegin = 1U << 30, functionNumbersEnd = 1U << 31;

/// Why the module's functions must keep their real addresses even once no call is
/// indirect. Nothing if they can be numbered.
std::optional<StringRef> whyNotNumber(const Module &module, const PassContext &context);

/// Whether every object that the module meets has one of the vtables that the module defines, or a
/// twin's original, and no other module needs those.
bool ownsAllVtables(const World &world);

} // namespace ptxopt
