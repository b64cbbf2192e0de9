#include "ptxopt/Transforms/Utils/Describe.h"

#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

std::string sourceName(StringRef mangledName) {
  return withoutInternalScopes(demangle(withoutStaticPrefix(mangledName)));
}

std::string quotedName(const Symbol &symbol) { return "'" + sourceName(symbol.name()) + "'"; }

std::string className(StringRef vtableName) {
  std::string name = sourceName(vtableName);
  StringRef rest = name;
  if (!rest.consume_front("vtable for "))
    rest.consume_front("construction vtable for ");
  return rest.str();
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
