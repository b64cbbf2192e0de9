#include "ptxopt/Host/Match/WantedFunctions.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Host/Source/MathFunctions.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

namespace ptxopt {

static bool isInToolkitNamespace(const NamePart &function) {
  const NamePart *outermost = &function;
  while (const NamePart *scope = outermost->scope())
    outermost = scope;
  return outermost != &function &&
         llvm::any_of(ArrayRef<StringRef>{"cooperative_groups", "cub", "cuda", "nvstd", "thrust"},
                      [&](StringRef name) { return outermost->isNamed(name); });
}

WantedFunctions findWantedFunctions(const HostProgram &host, const DeviceSurface &surface,
                                    Module &stock) {
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(stock);
  // The compiler may have tailored a function whose address it did not see taken.
  llvm::StringMap<unsigned> callable;
  llvm::StringSet<> kernels;
  for (Function *function : stock.definedFunctions())
    if (function->isKernel)
      kernels.insert(plainName(function->name()));
    else if (graph.isAddressTaken(*function) && !isLocalToUnit(function->name()))
      ++callable[plainName(function->name())];

  WantedFunctions wanted{.isAnyMissing = !surface.virtuals.empty(), .names = surface.virtuals};
  for (const auto &[name, count] : surface.exported) {
    wanted.isAnyMissing |= callable.lookup(name) < count;
    wanted.names.insert(name);
  }
  wanted.isAnyUnmarked = surface.exportsUnmarked;

  DeviceFunctions functions(stock);
  for (const HostFunction &function : host.functions) {
    std::string name = plainName(function.symbol.name);
    MangledName mangled(function.symbol.name);
    // Only the compiler takes a destructor's address, for `atexit` or `throw`.
    bool isDestructor = mangled.root() && mangled.root()->baseName().kind == NamePart::Destructor;
    if (!function.isAddressTaken || isDestructor) {
      wanted.isAnyUnmarked |= surface.virtuals.contains(name) && surface.unmarked.contains(name);
      continue;
    }
    if (isMathFunction(function.symbol.name) && !surface.functions.contains(name))
      wanted.mathFunctions.push_back(function.symbol.name);
    // The compiler writes an assignment for both sides.
    wanted.isAnyUnmarked |= name == "operator=";
    if (Function *device = functions.find(function, /*isOwnUnit=*/true);
        device && graph.isAddressTaken(*device))
      continue;
    if (StringRef(name).starts_with("operator") && !surface.functions.contains(name))
      name = "operator";
    wanted.isAnyUnmarked |= surface.unmarked.contains(name);
    // These are GCC's and Clang's names for the function to which a lambda converts.
    if (surface.functions.contains(name) || name == "_FUN" || name == "__invoke") {
      wanted.names.insert(name);
      wanted.isAnyMissing = true;
    }
    if (mangled.root() && isInToolkitNamespace(*mangled.root()) && !kernels.contains(name) &&
        !StringRef(name).contains("__device_stub"))
      wanted.isAnyUnmarked = true;
  }
  wanted.isAnyMissing |= wanted.isAnyUnmarked || !wanted.mathFunctions.empty();
  return wanted;
}

} // namespace ptxopt
