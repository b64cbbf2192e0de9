// Which launches fit the GPU.

#include "ptxopt/Emulator/Engine/Program.h"

namespace ptxopt::emulator {

/// Each quarter of a multiprocessor has registers of its own, which warps get 256 at a time.
static unsigned warpsByRegisters(const Kernel &kernel) {
  constexpr unsigned quarters = 4;
  unsigned perWarp = llvm::alignTo(std::max(kernel.registers(), 1U) * warpSize, 256);
  return limits::registersPerMultiprocessor / quarters / perWarp * quarters;
}

unsigned largestBlock(const Kernel &kernel) {
  uint64_t threads = std::min(limits::threadsPerBlock, warpsByRegisters(kernel) * warpSize);
  for (StringRef name : {".maxntid", ".reqntid"})
    if (std::optional<Dim3> bound = kernel.directive(name))
      threads = std::min(threads, bound->count());
  return threads;
}

unsigned blocksPerMultiprocessor(const Kernel &kernel, uint64_t threads, uint64_t dynamicShared) {
  if (!threads || threads > limits::threadsPerBlock || dynamicShared > kernel.dynamicSharedLimit)
    return 0;
  uint64_t warps = llvm::divideCeil(threads, warpSize);
  uint64_t shared =
      llvm::alignTo(limits::reservedShared + kernel.staticShared() + dynamicShared, 128);
  return std::min<uint64_t>(
      {limits::blocksPerMultiprocessor, limits::warpsPerMultiprocessor / warps,
       warpsByRegisters(kernel) / warps, limits::sharedPerMultiprocessor / shared});
}

std::optional<LaunchProblem> checkLaunch(const Launch &launch) {
  const Kernel &kernel = *launch.kernel;
  const Dim3 &grid = launch.grid, &block = launch.block;
  auto problem = [&](LaunchProblem::Kind kind, const Twine &reason) {
    return LaunchProblem{kind, ("cannot launch '" + kernel.name() + "': " + reason).str()};
  };
  using enum LaunchProblem::Kind;
  if (!grid.x || !grid.y || !grid.z || grid.x > INT32_MAX || grid.y > UINT16_MAX ||
      grid.z > UINT16_MAX)
    return problem(BadShape, "no grid has the size " + grid.text());
  if (!block.count() || std::max(block.x, block.y) > limits::threadsPerBlock || block.z > 64 ||
      block.count() > limits::threadsPerBlock)
    return problem(BadShape, "no block has the size " + block.text());
  if (std::optional<Dim3> bound = kernel.directive(".maxntid");
      bound && block.count() > bound->count())
    return problem(BadValue, "its launch bounds allow " + Twine(bound->count()) + " threads, not " +
                                 Twine(block.count()));
  if (std::optional<Dim3> required = kernel.directive(".reqntid"); required && block != *required)
    return problem(BadValue, "it requires blocks of the size " + required->text());
  if (launch.dynamicShared > kernel.dynamicSharedLimit)
    return problem(BadValue, "it may have " + Twine(kernel.dynamicSharedLimit) +
                                 " bytes of dynamic shared memory beside its " +
                                 Twine(kernel.staticShared()) + " static ones, not " +
                                 Twine(launch.dynamicShared) +
                                 ". cudaFuncSetAttribute can raise that");
  if (block.count() > largestBlock(kernel))
    return problem(TooManyRegisters, "with " + Twine(kernel.registers()) +
                                         " registers for each thread, a block can have " +
                                         Twine(largestBlock(kernel)) + " threads, not " +
                                         Twine(block.count()));
  uint64_t resident = limits::multiprocessors *
                      blocksPerMultiprocessor(kernel, block.count(), launch.dynamicShared);
  if (launch.isCooperative && grid.count() > resident)
    return problem(TooManyBlocks, "the GPU holds " + Twine(resident) +
                                      " of its blocks at once, not " + Twine(grid.count()));
  return std::nullopt;
}

} // namespace ptxopt::emulator
