// Links PTX modules into one, as nvlink does with cubins. See docs/reference/ptx.md.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

struct LinkInput {
  /// If a function is normalized, no pass may run on the result: the names inside that function
  /// may hide those of another module.
  std::unique_ptr<Module> module;
  /// Whether it was compiled as a whole program. All that it defines is then
  /// file-local, whatever its linkage says.
  bool isWholeProgram = false;
};

struct LinkedModule {
  std::unique_ptr<Module> module;
  /// For each input, the new name of each symbol whose name changed.
  std::vector<llvm::StringMap<std::string>> renames;
};

/// Where unrelated symbols share a name, it goes to one that stays undefined, or
/// else to the first that is not Linkage::Internal, or else to the first. The others
/// get a suffix such as `$1`. A single input is returned as it is.
Expected<LinkedModule> linkModules(std::vector<LinkInput> inputs, DiagnosticEngine &diagnostics);

/// Whether the two have headers that one module can serve.
bool canLink(const Module &a, const Module &b);

/// Of a module-level function or variable.
Linkage linkageOf(const Symbol &symbol);
Linkage &linkageOf(Symbol &symbol);

/// Moves the variables that functions declare and `shouldHoist` accepts to the top level.
void hoistVariables(Module &module, function_ref<bool(const Variable &)> shouldHoist);

/// Removes the debug information that names symbols, and with it the `.target debug`.
void dropDebugSections(Module &module);
/// Removes the rest too. If only its first input has any, a link keeps all of that.
void dropLineInformation(Module &module);

} // namespace ptxopt
