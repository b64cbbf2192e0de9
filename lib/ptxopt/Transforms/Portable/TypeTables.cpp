#include "ptxopt/Transforms/Portable/TypeTables.h"

#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Helpers.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Stop.h"

namespace ptxopt {

static Variable *addRows(Module &module, ArrayRef<TypeRow> rows) {
  if (rows.empty())
    return nullptr;
  SmallVector<Operand> words;
  for (const TypeRow &row : rows)
    words.append({row.vtable, Operand::integer(row.answer),
                  row.message.empty()
                      ? Operand::integer(0)
                      : Operand(&addString(module, row.message)).withFlags(Operand::Generic)});
  Variable &table =
      addTable(module, module.uniqueName("__ptxopt_answers"), StateSpace::Global, words);
  // So that no assembler takes a placeholder for the value.
  table.linkage = Linkage::Visible;
  return &table;
}

static Function &addStop(Module &module) {
  Helper helper = addHelper(module, module.uniqueName("__ptxopt_bad_type"), 2);
  markNoReturn(helper.function);
  Builder builder(helper.function.entry());
  emitStop(builder, "%s: %s", {helper.parameters[0], helper.parameters[1]});
  return helper.function;
}

static bool isToReplace(const CallSite &call) {
  return call.directCallee() &&
         (typeQueryOf(*call.directCallee()) || isTypeStop(*call.directCallee()));
}

Error insertTypeTables(Module &module, function_ref<std::vector<TypeRow>(Function &)> rowsOf) {
  llvm::DenseMap<Function *, Variable *> tables;
  Function *stop = nullptr;
  FinalCalls stops;
  for (Function *function : module.definedFunctions()) {
    if (llvm::none_of(CallSite::collect(*function), isToReplace))
      continue;
    normalize(*function);
    for (const CallSite &call : CallSite::collect(*function)) {
      if (!isToReplace(call))
        continue;
      Instruction &instruction = call.instruction();
      bool isStop = isTypeStop(*call.directCallee());
      if (!call.isKnown() || !call.transfers().empty() ||
          (isStop && (call.arguments.size() != 1 || call.arguments[0].pieces.size() != 1)))
        return makeError(module.locate(instruction),
                         "portable-calls cannot translate this dynamic_cast or typeid");
      if (isStop) {
        BasicBlock &block = *instruction.parent();
        block.split(instruction.getIterator());
        Builder builder(block, &instruction);
        stop = stop ? stop : &addStop(module);
        stops.emit(builder, *stop,
                   {emitString(builder, "in " + quotedName(*function)),
                    call.arguments[0].pieces[0].value});
      } else if (!call.results.empty() && !call.results[0].pieces.empty()) {
        Variable *&table = tables[call.directCallee()];
        table = table ? table : addRows(module, rowsOf(*call.directCallee()));
        Builder builder(instruction);
        builder.move(*call.results[0].pieces[0].value.plain<Register>(),
                     table ? emitGenericAddress(builder, *table) : Operand::integer(0));
      }
      instruction.erase();
    }
  }
  module.eraseSymbols([](Symbol &symbol) {
    return (typeQueryOf(symbol) || isTypeStop(symbol)) && !symbol.isUsedByDebugInfo();
  });
  return Error::success();
}

} // namespace ptxopt
