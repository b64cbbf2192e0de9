#include "ptxopt/Host/Match/WantedFunctions.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Vtables.h"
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

/// The source's tokens do not tell operators apart.
static std::string nameInSource(const std::string &name, const DeviceSurface &surface) {
  return name.starts_with("operator") && !surface.functions.contains(name) ? "operator" : name;
}

static bool mayBeForDevice(StringRef name, const DeviceSurface &surface) {
  // These are GCC's and Clang's names for the function to which a lambda converts.
  return surface.functions.contains(name) || name == "_FUN" || name == "__invoke";
}

void markDeclaredForDevice(HostProgram &host, const DeviceSurface &surface) {
  for (HostFunction &function : host.functions) {
    MangledName mangled(function.symbol.name);
    const NamePart *root = mangled.root();
    if (root && root->baseName().kind == NamePart::Destructor && root->scope())
      function.isDeclaredForDevice = surface.virtuals.contains(root->scope()->baseName().text);
    else
      function.isDeclaredForDevice =
          mayBeForDevice(nameInSource(plainName(function.symbol.name), surface), surface);
  }
}

void unmarkFalseStubs(HostProgram &host, const SourceTokens &tokens) {
  llvm::StringSet<> onlyOnDevice;
  for (const Definition &function : findDeviceFunctions(tokens))
    if (!tokens.hasAttribute(tokens.statementStart(function.start), function.body, "host"))
      onlyOnDevice.insert(function.name);
  for (const HostVtable &vtable : host.vtables)
    for (const HostVtable::Word &word : vtable.words) {
      if (!word.function || !host.functions[*word.function].isStub)
        continue;
      HostFunction &slot = host.functions[*word.function];
      MangledName name(slot.symbol.name);
      if (name.root() && name.root()->baseName().kind == NamePart::Word) {
        StringRef text = name.root()->baseName().text;
        slot.isStub = onlyOnDevice.contains(text) ||
                      (text.starts_with("operator") && onlyOnDevice.contains("operator"));
      }
    }
}

bool hasClassOnlyOnHost(const HostProgram &host, const Module &stock) {
  llvm::StringSet<> onDevice;
  for (const Variable *variable : stock.variables())
    if (isVtable(*variable))
      onDevice.insert(sourceName(variable->name()));
  return llvm::any_of(host.vtables, [&](const HostVtable &vtable) {
    return vtable.isUsed && !vtable.isAbstract && !vtable.isBase &&
           host.mayBeReadOnDevice(vtable) && !onDevice.contains(sourceName(vtable.symbol.name));
  });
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

  WantedFunctions wanted{.names = surface.virtuals};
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
    name = nameInSource(name, surface);
    wanted.isAnyUnmarked |= surface.unmarked.contains(name);
    if (mayBeForDevice(name, surface)) {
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
