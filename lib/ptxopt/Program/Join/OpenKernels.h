// Which kernels may need the code of other files, and which do once those are loaded.
//
// A kernel is *open* if it may make an indirect call, call an import, ask for an object's class or
// read a virtual base. It is linked again only if one of those can meet something new.

#pragma once

#include "ptxopt/Program/Join/LoadedUnit.h"

namespace ptxopt {

/// The functions that ask for an object's class. Call it before the link answers them.
llvm::DenseSet<Function *> findTypeAskers(Module &module);

std::vector<Function *> findOpenKernels(Module &module, const llvm::DenseSet<Function *> &askers);

/// What a module has in a link at load time, and lacked in the link of its own file.
struct News {
  /// The functions of other files, and those to which a call has a new way.
  llvm::DenseSet<Function *> foreign, targets;
  bool hasClasses = false, hasVirtualBases = false;
};

std::vector<Function *> findKernelsThatMeet(const News &news, Module &module,
                                            const llvm::DenseSet<Function *> &askers);

} // namespace ptxopt
