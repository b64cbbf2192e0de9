// Which recursions flatten-recursion will turn into loops. The passes before it shape those for it.

#pragma once

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Pass/Pass.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

class CallGraph;
class CallPaths;

/// Why the functions of one cycle keep their calls, or nothing. They must be normalized.
std::optional<StringRef> whyNotFlatten(ArrayRef<Function *> members, bool isConvergent,
                                       const PassContext &context);

/// Such a function most likely builds a scene or frees it, and the heap is so slow that little else
/// counts. It is not worth a large copy of a recursion, for which ptxas may need a minute.
bool usesHeap(const Function &function);

size_t countIndirectCalls(Function &function);

/// That of the functions and what they call through pointers, each once. One that is only called by
/// name is left out, since nvcc chose not to inline it.
uint64_t inlinedSize(ArrayRef<Function *> members, const CallPaths &paths, const CallGraph &graph);

/// The cycles that will be flattened, seen while calls are still indirect.
class Cycles {
public:
  /// Normalizes the functions of each cycle that has a part in an indirect call.
  Cycles(Module &module, PassContext &context);

  /// What a member's calls into its cycle look like, from the most to the least worth peeling.
  enum class Shape : uint8_t {
    /// It makes one in a loop, as a list does.
    Container,
    /// It makes several, as a node of a tree does.
    Fork,
    /// It makes one, as a transform does.
    Wrapper,
  };

  /// Nothing for a function that is in none of these cycles.
  std::optional<Shape> shapeOf(const Function &function) const;
  bool contains(const Function &function) const { return members_.contains(&function); }
  bool areTogether(const Function &a, const Function &b) const;
  /// The inlinedSize of a member's cycle.
  uint64_t loopSize(const Function &member) const {
    return loopSizes_.at(members_.at(&member).cycle);
  }
  /// Whether it is a member of a small cycle that evaluates a tree, such as an expression, rather
  /// than searching one. The threads of a warp then walk it together. See TreeLevels.h.
  bool isInEvaluatedTree(const Function &function) const {
    return contains(function) && evaluatedTrees_.contains(members_.at(&function).cycle);
  }
  /// Whether a member decides by its arguments to make no call into its cycle, as a node of a
  /// search tree does.
  bool prunes(const Function &member) const { return members_.at(&member).prunes; }
  /// Whether the function is in any cycle at all.
  bool isRecursive(const Function &function) const { return recursive_.contains(&function); }
  /// See usesHeap.
  bool isSetUp(const Function &function) const { return setUp_.contains(&function); }
  /// Whether it is known not to be convergent, through its indirect calls too.
  bool isIndependent(const Function &function) const { return independent_.contains(&function); }

private:
  bool isEvaluatedTree(ArrayRef<Function *> functions, const CallPaths &paths,
                       AnalysisManager &analyses) const;

  struct Member {
    size_t cycle;
    Shape shape;
    bool prunes;
  };
  llvm::DenseMap<const Function *, Member> members_;
  llvm::DenseMap<size_t, uint64_t> loopSizes_;
  llvm::DenseSet<size_t> evaluatedTrees_;
  llvm::DenseSet<const Function *> recursive_, independent_, setUp_;
};

} // namespace ptxopt
