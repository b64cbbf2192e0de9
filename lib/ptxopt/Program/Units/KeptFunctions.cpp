#include "ptxopt/Program/Units/KeptFunctions.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

static constexpr llvm::StringLiteral emptiedEnd = "trap; } // ptxopt: ";

llvm::DenseSet<Symbol *> neededByProgram(Module &module) {
  std::vector<Symbol *> roots;
  for (Symbol *symbol : module.symbols()) {
    auto *variable = dyn_cast<Variable>(symbol);
    if (variable ? variable->linkage != Linkage::Extern && !variable->name().starts_with("_ZT")
                 : cast<Function>(symbol)->isKernel)
      roots.push_back(symbol);
  }
  return reachableFrom(roots);
}

std::vector<std::string> dropFunctions(Module &module, std::vector<Symbol *> pending) {
  if (pending.empty())
    return {};
  llvm::DenseMap<Symbol *, SmallVector<Symbol *, 2>> users;
  for (Symbol *symbol : module.symbols())
    forEachGlobalReference(*symbol, [&](Symbol &used) { users[&used].push_back(symbol); });
  // What the program itself needs stays, for ptxas to report.
  llvm::DenseSet<Symbol *> needed = neededByProgram(module), broken;
  std::vector<std::string> names;
  while (!pending.empty()) {
    Symbol *symbol = pending.back();
    pending.pop_back();
    if (needed.contains(symbol) || !broken.insert(symbol).second)
      continue;
    // ptxas lets debug information name what nothing declares.
    if (symbol->isUsedByDebugInfo() && linkageOf(*symbol) != Linkage::Extern)
      return {};
    if (auto *function = dyn_cast<Function>(symbol); function && !needsAnotherUnit(*function))
      names.push_back(symbol->name().str());
    llvm::append_range(pending, users.lookup(symbol));
  }
  module.eraseSymbols([&](Symbol &symbol) { return broken.contains(&symbol); });
  return names;
}

std::vector<std::string> dropUnresolvedFunctions(Module &module) {
  std::vector<Symbol *> unresolved;
  for (Function *function : module.functions())
    if (needsAnotherUnit(*function))
      unresolved.push_back(function);
  return dropFunctions(module, std::move(unresolved));
}

bool dropOversizedFunctions(Module &module) {
  AnalysisManager analyses;
  return module.isDebug() &&
         !dropFunctions(module, findOversizedFunctions(module, analyses.get<CallGraph>(module)))
              .empty();
}

void emptyIndirectTargets(Module &module) {
  AnalysisManager analyses;
  std::vector<Function *> kernels = module.definedFunctions();
  llvm::erase_if(kernels, [](const Function *function) { return !function->isKernel; });
  llvm::SetVector<Function *> called = analyses.get<CallGraph>(module).calledFrom(kernels);
  for (Function *function : module.definedFunctions())
    if (!called.contains(function)) {
      while (function->isDefined())
        function->eraseBlock(function->entry());
      Builder(function->createBlock()).create(Mnemonic::get(Opcode::Trap), {});
    }
}

void defineAsTraps(Module &module) {
  for (Function *function : module.functions())
    if (needsAnotherUnit(*function)) {
      function->linkage = Linkage::Internal;
      Builder(function->createBlock()).create(Mnemonic::get(Opcode::Trap), {});
    }
}

BodyText::BodyText(StringRef ptx) {
  llvm::append_range(lines_, llvm::split(ptx, '\n'));
  // cicc puts a body's braces at the start of a line, and marks the user's own text.
  bool isInAssembly = false;
  int depth = 0;
  for (auto [index, line] : llvm::enumerate(lines_)) {
    if (line.ends_with("// begin inline asm") || line.ends_with("// end inline asm"))
      isInAssembly = line.ends_with("// begin inline asm");
    bool isOpen = !bodies_.empty() && !bodies_.back().end;
    if (isInAssembly && isOpen) {
      depth += int(line.count('{')) - int(line.count('}'));
      bodies_.back().isBalanced &= depth >= 0;
      isAssembly_.insert(index);
    } else if (line == "{") {
      bodies_.push_back({index});
    } else if (line == "}" && isOpen) {
      bodies_.back().end = index;
      bodies_.back().isBalanced &= std::exchange(depth, 0) == 0;
    }
  }
}

void BodyText::empty(Body &body, StringRef reason) {
  // Debug information names labels and variables.
  for (size_t index = body.begin + 1; index < body.end; ++index)
    if (StringRef line = lines_[index].trim();
        isAssembly_.contains(index) ||
        !(line.ends_with(":") || line.starts_with(".loc") || line.starts_with(".shared")))
      lines_[index] = {};
  lines_[body.end] = body.ending = (emptiedEnd + reason).str();
}

bool BodyText::emptyUnbalanced() {
  bool changed = false;
  for (Body &body : bodies_)
    if (body.end && !body.isBalanced && body.ending.empty()) {
      empty(body, "the braces of its inline assembly do not match");
      changed = true;
    }
  return changed;
}

bool BodyText::emptyAt(size_t line, StringRef reason) {
  auto body = llvm::partition_point(
      bodies_, [&](const Body &each) { return each.end && each.end + 1 < line; });
  if (body == bodies_.end() || !body->end || !body->ending.empty())
    return false;
  // A line ahead of the body counts if it is part of the function's head.
  for (size_t index = line - 1; index < body->begin; ++index)
    if (lines_[index].contains(';'))
      return false;
  empty(*body, reason);
  return true;
}

std::string BodyText::str() const { return llvm::join(lines_, "\n"); }

std::vector<std::pair<Symbol *, StringRef>> BodyText::findEmptied(Module &module, StringRef text) {
  std::vector<std::pair<Symbol *, StringRef>> emptied;
  for (Function *function : module.definedFunctions())
    function->forEachInstruction([&](Instruction &each) {
      if (StringRef rest = text.substr(each.sourceOffset()); rest.consume_front(emptiedEnd))
        emptied.emplace_back(function, rest.split('\n').first);
    });
  return emptied;
}

} // namespace ptxopt
