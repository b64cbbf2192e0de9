// Device functions that no kernel reaches, which the front end drops unless it is told not to.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Wrapper/Session.h"
#include "ptxopt/Wrapper/SourceEdits.h"

namespace ptxopt {

/// The preprocessed source that a command of cicc or cudafe++ reads.
Expected<std::string &> frontEndInput(Command &frontEnd);

/// Runs cicc or cudafe++ on edited source. What it printed is the result, and is not shown. If the
/// source does not compile that way, the error says why.
Expected<std::string> compileEdited(const Session &session, Command cicc, const SourceEdits &edits);

/// The module-level symbols that `roots` refer to, directly or not, and the roots.
llvm::DenseSet<Symbol *> reachableFrom(ArrayRef<Symbol *> roots);

/// Whether only another unit could define `symbol`, and neither the driver nor the device runtime.
bool needsAnotherUnit(const Symbol &symbol);

/// Removes from a whole program the kept functions that call what is defined nowhere, and would
/// fail the build. Returns their names.
std::vector<std::string> dropUnresolvedFunctions(Module &module);

} // namespace ptxopt
