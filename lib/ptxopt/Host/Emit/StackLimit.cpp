#include "ptxopt/Host/Emit/StackLimit.h"

#include "StartupSources.h"
#include "ptxopt/Host/Emit/HostSource.h"

#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

static constexpr llvm::StringLiteral markPrefix = "__ptxopt_stack_growth_";

std::string stackGrowthMarkSource(StackGrowth growth) {
  if (!growth)
    return {};
  // A symbol that lies in no section outlasts --gc-sections.
  return assemblyStatement(
      llvm::formatv(".weak {0}{1}_{2}\n.hidden {0}{1}_{2}\n.set {0}{1}_{2}, 0\n", markPrefix,
                    growth.percent, growth.extraBytes)
          .str());
}

std::string stackLimitSource(StackGrowth growth) {
  if (!growth)
    return {};
  return llvm::formatv("{0}const size_t __ptxopt_stack::percent = {1}, "
                       "__ptxopt_stack::extraBytes = {2};\n",
                       stackLimitWrappersSource, growth.percent, growth.extraBytes);
}

StackGrowth findMarkedGrowth(ArrayRef<ElfSymbol> symbols) {
  StackGrowth largest;
  for (const ElfSymbol &symbol : symbols) {
    StringRef name = symbol.name;
    if (StackGrowth marked; name.consume_front(markPrefix) &&
                            !name.consumeInteger(10, marked.percent) && name.consume_front("_") &&
                            !name.consumeInteger(10, marked.extraBytes))
      largest.cover(marked);
  }
  return largest;
}

} // namespace ptxopt
