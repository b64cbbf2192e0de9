// Keeps functions within the register limits of the kernels that call them.
//
// Under `ptxas -c`, a function that is visible or has its address taken is compiled with no regard
// for its callers. If it then needs more registers than a kernel's `__launch_bounds__` allow,
// ptxas or nvlink fails. `.local_maxnreg` gives the function the limit itself.

#pragma once

#include <cstdint>
#include <optional>

namespace ptxopt {

class Function;
class Module;

/// How many registers a kernel's launch bounds leave to each thread.
uint64_t registerLimitOf(const Function &kernel);

/// The most threads that a block can have if each takes this many registers.
unsigned largestBlock(unsigned registers);
/// The most registers that each thread of a block of this size can have.
unsigned registersForBlock(unsigned threads);

/// Makes ptxas keep the kernel within `limit`. With `includesCallees` the limit also holds for what
/// it calls, and a link fails if that needs more. Without, it takes PTX 8.8. Returns whether the
/// kernel changed.
bool capRegisters(Function &kernel, unsigned limit, bool includesCallees);

/// Says in the PTX what `-maxrregcount` says. Launch bounds take precedence over that.
void capUnboundedKernels(Module &module, unsigned limit);

/// Gives each function the tightest limit of the kernels that can reach it, or `ceiling` if that
/// is lower. Does nothing before PTX 8.8, which lacks the directive. Returns whether it changed
/// the module.
bool limitCalleeRegisters(Module &module, std::optional<unsigned> ceiling = std::nullopt);

/// `whole` is `part` linked with other modules, which may take the addresses of its functions.
/// An indirect call there may then reach them, so they get the limits of the others' kernels.
void limitFunctionsNamedElsewhere(Module &part, Module &whole);

} // namespace ptxopt
