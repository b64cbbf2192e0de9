#include "ptxopt/Analysis/Traps.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

bool leadsToTrap(const BasicBlock *block) {
  for (llvm::SmallDenseSet<const BasicBlock *> seen; block && seen.insert(block).second;
       block = block->fallthrough())
    if (block->terminator())
      return endsInTrap(*block);
  return false;
}

} // namespace ptxopt
