#include "ptxopt/Driver/Limits/StackBudget.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// cudaLimitStackSize, unless the program sets it.
static constexpr uint64_t defaultStack = 1024;

unsigned MeasuredKernel::frameOf(StringRef function) const {
  if (auto copy = own().copiedFrames.find(function); copy != own().copiedFrames.end())
    return copy->second;
  auto found = resources.find(function);
  return found == resources.end() ? 0 : found->second.frameBytes;
}

std::string StackOverrun::Frame::describe() const {
  return ("each level of '" + sourceName(function) + "' takes " + Twine(bytes) +
          " bytes of stack instead of " + Twine(stockBytes))
      .str();
}

bool reachesRecursion(Function &kernel, const CallPaths &paths) {
  return llvm::any_of(paths.reachableFrom(&kernel), [&](Function *function) {
    // A recursion that has become a loop allocates its frames.
    bool allocates = false;
    function->forEachInstruction([&](Instruction &each) { allocates |= each.is(Opcode::Alloca); });
    return allocates || paths.isRecursive(*function);
  });
}

static std::vector<StackOverrun::Frame> findGrownFrames(const MeasuredKernel &stock,
                                                        const MeasuredKernel &now) {
  // A copy that a pass made may stand for any function of the recursion.
  unsigned largestCopy = 0;
  llvm::StringSet<> recursive;
  for (Function *function : now.paths.reachableFrom(&now.kernel)) {
    if (!now.paths.isRecursive(*function))
      continue;
    recursive.insert(function->name());
    if (function->name().contains("__ptxopt_"))
      largestCopy = std::max(largestCopy, now.frameOf(function->name()));
  }

  std::vector<StackOverrun::Frame> frames;
  unsigned largestInStock = 0;
  for (Function *function : stock.paths.reachableFrom(&stock.kernel)) {
    unsigned stockBytes = stock.frameOf(function->name());
    if (!stock.paths.isRecursive(*function) || !stockBytes)
      continue;
    bool recurses = recursive.contains(function->name());
    frames.push_back(
        {function->name().str(), stockBytes, recurses ? now.frameOf(function->name()) : 0});
    largestInStock = std::max(largestInStock, stockBytes);
  }
  if (largestCopy > largestInStock)
    for (StackOverrun::Frame &frame : frames)
      frame.bytes = std::max(frame.bytes, largestCopy);
  llvm::erase_if(frames, [](const auto &frame) { return frame.bytes <= frame.stockBytes; });
  return frames;
}

static bool mayReturn(const Function &function) {
  return llvm::any_of(function, [](const BasicBlock &block) {
    return block.terminator() ? block.terminator()->is(Opcode::Ret) : !block.fallthrough();
  });
}

/// The most that the frames along one path have grown, counting each function once.
static uint64_t growthOfDeepestPath(const MeasuredKernel &stock, const MeasuredKernel &now) {
  llvm::DenseMap<size_t, uint64_t> own, below;
  for (Function *function : now.paths.reachableFrom(&now.kernel)) {
    size_t group = now.paths.groupOf(*function);
    // A function that stops the kernel is no part of a run that worked.
    if (!function->isKernel && !mayReturn(*function))
      continue;
    unsigned before = stock.frameOf(function->name());
    own[group] += std::max(now.frameOf(function->name()), before) - before;
    for (const CallPaths::Edge &edge : now.paths.edgesFrom(*function))
      if (size_t other = now.paths.groupOf(*edge.callee); other != group)
        below[group] = std::max(below.lookup(group), own.lookup(other) + below.lookup(other));
  }
  size_t top = now.paths.groupOf(now.kernel);
  return own.lookup(top) + below.lookup(top);
}

StackOverrun compareStacks(const MeasuredKernel &stock, const MeasuredKernel &now) {
  StackOverrun overrun{findGrownFrames(stock, now)};
  uint64_t had = stock.own().stackBytes.value_or(0);
  if (reachesRecursion(stock.kernel, stock.paths))
    had = std::max(had, defaultStack);
  uint64_t needed = had;
  for (const StackOverrun::Frame &frame : overrun.grownFrames)
    needed = std::max(needed, llvm::divideCeil(had * frame.bytes, frame.stockBytes));
  needed += growthOfDeepestPath(stock, now);
  if (needed > std::max<uint64_t>(now.own().stackBytes.value_or(0), defaultStack))
    overrun.reserve = llvm::alignTo(needed, 16);
  return overrun;
}

} // namespace ptxopt
