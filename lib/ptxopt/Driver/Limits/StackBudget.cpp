#include "ptxopt/Driver/Limits/StackBudget.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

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
  // A copy or a loop that a pass made may stand for any function of the recursion.
  unsigned largestCopy = now.kernel.loopFrameBytes;
  // For each function that recurses, the frame of a dispatcher that stands before it at each level.
  llvm::StringMap<unsigned> recursive;
  for (Function *function : now.paths.reachableFrom(&now.kernel)) {
    if (!now.paths.isRecursive(*function))
      continue;
    recursive.try_emplace(function->name());
    if (isDispatcher(*function))
      for (const CallPaths::Edge &edge : now.paths.edgesFrom(*function))
        if (now.paths.groupOf(*edge.callee) == now.paths.groupOf(*function)) {
          unsigned &before = recursive[edge.callee->name()];
          before = std::max(before, now.frameOf(function->name()));
        }
    if (function->name().contains("__ptxopt_"))
      largestCopy = std::max(largestCopy, now.frameOf(function->name()));
  }

  std::vector<StackOverrun::Frame> frames;
  unsigned largestInStock = 0;
  for (Function *function : stock.paths.reachableFrom(&stock.kernel)) {
    unsigned stockBytes = stock.frameOf(function->name());
    if (!stock.paths.isRecursive(*function) || !stockBytes)
      continue;
    auto before = recursive.find(function->name());
    frames.push_back(
        {function->name().str(), stockBytes,
         before == recursive.end() ? 0 : before->second + now.frameOf(function->name())});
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

/// The most bytes along one path of calls, counting each function once.
static uint64_t deepestPath(const MeasuredKernel &kernel,
                            function_ref<unsigned(StringRef)> bytesOf) {
  llvm::DenseMap<size_t, uint64_t> own, below;
  for (Function *function : kernel.paths.reachableFrom(&kernel.kernel)) {
    size_t group = kernel.paths.groupOf(*function);
    // A function that stops the kernel is no part of a run that worked.
    if (!function->isKernel && !mayReturn(*function))
      continue;
    own[group] += bytesOf(function->name());
    for (const CallPaths::Edge &edge : kernel.paths.edgesFrom(*function))
      if (size_t other = kernel.paths.groupOf(*edge.callee); other != group)
        below[group] = std::max(below.lookup(group), own.lookup(other) + below.lookup(other));
  }
  size_t top = kernel.paths.groupOf(kernel.kernel);
  return own.lookup(top) + below.lookup(top);
}

static std::vector<Function *> findPooledFrames(const MeasuredKernel &stock,
                                                const MeasuredKernel &now) {
  // A smaller one costs a recursion few levels, and a real call would cost time.
  constexpr unsigned largeFrame = defaultStack / 2;
  std::vector<Function *> pooled;
  if (reachesRecursion(stock.kernel, stock.paths))
    llvm::copy_if(now.paths.reachableFrom(&now.kernel), std::back_inserter(pooled),
                  [&](Function *function) {
                    return !function->isKernel && stock.frameOf(function->name()) >= largeFrame &&
                           !now.frameOf(function->name());
                  });
  return pooled;
}

StackOverrun compareStacks(const MeasuredKernel &stock, const MeasuredKernel &now) {
  StackOverrun overrun{findGrownFrames(stock, now), findPooledFrames(stock, now)};
  uint64_t had = stock.own().stackBytes.value_or(0);
  if (reachesRecursion(stock.kernel, stock.paths))
    had = std::max(had, defaultStack);
  else if (!stock.own().stackBytes)
    had = deepestPath(stock, [&](StringRef function) { return stock.frameOf(function); });
  uint64_t needed = had;
  for (const StackOverrun::Frame &frame : overrun.grownFrames) {
    needed = std::max(needed, llvm::divideCeil(had * frame.bytes, frame.stockBytes));
    overrun.growth.cover({llvm::divideCeil(uint64_t(100) * frame.bytes, frame.stockBytes)});
  }
  overrun.growth.extraBytes = deepestPath(now, [&](StringRef function) {
    return std::max(now.frameOf(function), stock.frameOf(function)) - stock.frameOf(function);
  });
  needed += overrun.growth.extraBytes;
  if (needed > std::max<uint64_t>(now.own().stackBytes.value_or(0), defaultStack))
    overrun.reserve = llvm::alignTo(needed, 16);
  return overrun;
}

} // namespace ptxopt
