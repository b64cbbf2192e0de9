#include "ptxopt/Wrapper/KeptFunctions.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

Expected<std::string &> frontEndInput(Command &frontEnd) {
  for (std::string &argument : llvm::reverse(frontEnd.arguments))
    if (StringRef(argument).ends_with(".ii"))
      return argument;
  return makeError("cannot find the input of '" + frontEnd.program +
                   "'; this version of nvcc is not supported");
}

Expected<std::string> compileEdited(const Session &session, Command cicc,
                                    const SourceEdits &edits) {
  Expected<std::string &> input = frontEndInput(cicc);
  if (!input)
    return input.takeError();
  auto source = readFile(*input);
  if (!source)
    return source.takeError();
  *input = session.noteFor(*input, "ii");
  if (Error error = writeFile(*input, editSource((*source)->getBuffer(), edits)))
    return error;

  // When cicc fails it leaves a file, which nvcc removes only if it has the usual name.
  cicc.environment.emplace_back("TMPDIR", llvm::sys::path::parent_path(*input));
  cicc.capture = true;
  Expected<ProcessResult> result = runProcess(cicc);
  if (!result)
    return result.takeError();
  if (!result->status)
    return result->out + result->err;
  for (StringRef line : llvm::split(result->err, '\n'))
    if (line.contains("error") || line.contains("Error"))
      return makeError(line);
  return makeError("cicc failed with exit status " + Twine(result->status));
}

static void forEachGlobalReference(Symbol &user, function_ref<void(Symbol &)> visit) {
  if (auto *function = dyn_cast<Function>(&user); function && function->aliasee)
    visit(*function->aliasee);
  Module::forEachReference(user, [&](Operand &operand) {
    auto *variable = dyn_cast<Variable>(operand.symbol());
    if (isa<Function>(operand.symbol()) || (variable && !variable->isLocal))
      visit(*operand.symbol());
  });
}

llvm::DenseSet<Symbol *> reachableFrom(ArrayRef<Symbol *> roots) {
  llvm::DenseSet<Symbol *> reached(roots.begin(), roots.end());
  for (SmallVector<Symbol *> pending(roots); !pending.empty();)
    forEachGlobalReference(*pending.pop_back_val(), [&](Symbol &used) {
      if (reached.insert(&used).second)
        pending.push_back(&used);
    });
  return reached;
}

bool needsAnotherUnit(const Symbol &symbol) {
  auto *function = dyn_cast<Function>(&symbol);
  if (!function || function->isDefined() || function->aliasee)
    return false;
  StringRef name = symbol.name();
  return !llvm::is_contained({"vprintf", "malloc", "free"}, name) && !name.starts_with("__") &&
         !name.starts_with("cuda");
}

std::vector<std::string> dropUnresolvedFunctions(Module &module) {
  std::vector<Symbol *> symbols, roots, pending;
  llvm::append_range(symbols, module.functions());
  llvm::append_range(symbols, module.variables());
  llvm::copy_if(symbols, std::back_inserter(pending),
                [](Symbol *symbol) { return needsAnotherUnit(*symbol); });
  if (pending.empty())
    return {};

  llvm::DenseMap<Symbol *, SmallVector<Symbol *, 2>> users;
  for (Symbol *symbol : symbols) {
    forEachGlobalReference(*symbol, [&](Symbol &used) { users[&used].push_back(symbol); });
    auto *function = dyn_cast<Function>(symbol);
    if (function ? function->isKernel : !symbol->name().starts_with("_ZT"))
      roots.push_back(symbol);
  }
  // What the program itself needs stays, for ptxas to report.
  llvm::DenseSet<Symbol *> needed = reachableFrom(roots), broken;
  std::vector<std::string> names;
  while (!pending.empty()) {
    Symbol *symbol = pending.back();
    pending.pop_back();
    if (needed.contains(symbol) || !broken.insert(symbol).second)
      continue;
    if (symbol->isUsedByDebugInfo())
      return {};
    if (isa<Function>(symbol) && !needsAnotherUnit(*symbol))
      names.push_back(symbol->name().str());
    llvm::append_range(pending, users.lookup(symbol));
  }
  module.eraseSymbols([&](Symbol &symbol) { return broken.contains(&symbol); });
  return names;
}

} // namespace ptxopt
