#include "ptxopt/Program/Join/Imports.h"

#include "ptxopt/Analysis/SlotNames.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Portable/LibraryNotes.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Helpers.h"
#include "ptxopt/Transforms/Utils/Stop.h"

namespace ptxopt {

void replaceWithImport(Function &declaration, size_t file, HostProgram &host) {
  Module &module = declaration.module();
  StringRef name = nameInUnit(declaration.name());
  Function &standIn =
      addHelperLike(module, module.uniqueName(importPrefix + name), declaration.signature);
  Builder builder(standIn.entry());
  emitStop(builder, "a kernel calls '%s', and no library that could be linked defines it%s",
           {emitString(builder, shortName(name)), emitNoteOnAllLibraries(builder)});
  host.values.emplace(&standIn, HostValue{HostValue::Kind::Address, 0, {name.str(), {}, file}});
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      if (operand.symbol() == &declaration)
        operand.setSymbol(&standIn);
    });
  module.eraseSymbols([&](Symbol &symbol) { return &symbol == &declaration; });
}

bool isImport(const Function &function) { return function.name().starts_with(importPrefix); }

} // namespace ptxopt
