#include "ptxopt/Transforms/Utils/Describe.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

std::string quotedName(const Symbol &symbol) { return "'" + shortName(symbol.name()) + "'"; }

std::string className(StringRef vtableName) {
  MangledName name(vtableName);
  if (!name.root() || name.root()->kind != NamePart::Vtable)
    return sourceName(vtableName);
  return llvm::join(
      llvm::map_range(name.root()->parts, [&](auto *part) { return name.spell(*part); }), "-in-");
}

Location locateFunction(const Function &function) {
  for (const BasicBlock &block : function)
    for (const Instruction &instruction : block)
      if (instruction.loc())
        return function.module().locate(instruction);
  return function.module().locate(function.sourceOffset);
}

std::string fileAndLine(const Location &location) {
  return location.file + ':' + std::to_string(location.line);
}

/// PTX does not say which files are a library's, but those lie in a folder named include.
static bool isInLibrary(const Location &location) {
  return StringRef(location.file).contains("/include/");
}

/// For a line of a library, it leads with the user's line into which that was inlined.
static std::string describeLine(const Instruction &instruction, const Module &module) {
  Location own = module.locate(instruction);
  if (isInLibrary(own))
    for (const DebugLoc *loc = instruction.loc()->inlinedAt; loc; loc = loc->inlinedAt)
      if (std::optional<Location> outer = module.locate(loc->position);
          outer && !isInLibrary(*outer))
        return fileAndLine(*outer) + " (by way of " + llvm::sys::path::filename(own.file).str() +
               ":" + std::to_string(own.line) + ")";
  return fileAndLine(own);
}

std::string describePlace(const Instruction &instruction) {
  const Function &function = instruction.parent()->parent();
  std::string line = instruction.loc() ? " at " + describeLine(instruction, function.module()) : "";
  return line + " in " + quotedName(function);
}

std::string describeCall(const Instruction &call) { return "the call" + describePlace(call); }

} // namespace ptxopt
