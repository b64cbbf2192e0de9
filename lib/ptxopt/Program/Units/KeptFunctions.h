// Device functions that no kernel reaches, which the front end drops unless it is told not to.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

/// What the kernels and the variables reach, and so is there even if nothing is kept.
llvm::DenseSet<Symbol *> neededByProgram(Module &module);

/// Removes these functions and all that needs them, unless the program does. Returns the names.
std::vector<std::string> dropFunctions(Module &module, std::vector<Symbol *> functions);

/// Removes from a whole program the kept functions that call what is defined nowhere, and would
/// fail the build. Returns their names.
std::vector<std::string> dropUnresolvedFunctions(Module &module);

/// Removes from code for a debugger the kept functions whose shared memory fits in no kernel. There
/// ptxas rejects them even if nothing calls them. Returns whether there were any.
bool dropOversizedFunctions(Module &module);

/// Lets ptxas take a whole program that calls other units, and that will never run.
void defineAsTraps(Module &module);

/// For such a program too. ptxas builds each function whose address is taken once for each kernel
/// that could call it, so this leaves just a trap of those that no kernel calls directly.
void emptyIndirectTargets(Module &module);

/// cicc's output as text, since a helper that only makes sense when it is inlined may not parse.
/// An emptied function just traps, and no line moves.
class BodyText {
public:
  explicit BodyText(StringRef ptx);

  /// Empties the functions whose inline assembly opens or closes a scope for another. These return
  /// whether they changed anything.
  bool emptyUnbalanced();
  /// Empties the function that holds a line, counted from 1.
  bool emptyAt(size_t line, StringRef reason);

  std::string str() const;
  /// Those of a module that was parsed from `text`, which str() gave, and the reasons.
  static std::vector<std::pair<Symbol *, StringRef>> findEmptied(Module &module, StringRef text);

private:
  struct Body {
    /// The indices of the lines with its braces.
    size_t begin, end = 0;
    bool isBalanced = true;
    /// What replaces the closing brace, once it is emptied.
    std::string ending = {};
  };
  void empty(Body &body, StringRef reason);

  std::vector<StringRef> lines_;
  llvm::DenseSet<size_t> isAssembly_;
  std::vector<Body> bodies_;
};

} // namespace ptxopt
