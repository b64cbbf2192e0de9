#include "ptxopt/Transforms/Utils/Describe.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringExtras.h"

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

std::string describePlace(const Instruction &instruction) {
  const Function &function = instruction.parent()->parent();
  std::string line =
      instruction.loc() ? " at " + fileAndLine(function.module().locate(instruction)) : "";
  return line + " in " + quotedName(function);
}

std::string describeCall(const Instruction &call) { return "the call" + describePlace(call); }

} // namespace ptxopt
