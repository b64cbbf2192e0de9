#include "ptxopt/Driver/Assemble/Measure.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

/// A whole program's cubin records only the total for each kernel, so frames come from the log:
///
///   ptxas info    : Compiling entry function 'k' for 'sm_90'
///   ptxas info    : Function properties for f
///       344 bytes stack frame, 72 bytes spill stores, 72 bytes spill loads
static void readFrames(StringRef log, Resources &resources) {
  StringRef kernel, function;
  for (StringRef line : llvm::split(log, '\n')) {
    unsigned bytes = 0;
    line = line.trim();
    if (StringRef rest = line.split("Compiling entry function '").second; !rest.empty()) {
      kernel = rest.split('\'').first;
    } else if (line.starts_with("ptxas")) {
      function = line.split("Function properties for ").second;
    } else if (!function.empty() && !line.consumeInteger(10, bytes) &&
               line.starts_with(" bytes stack frame")) {
      resources[function].frameBytes = std::max(resources[function].frameBytes, bytes);
      if (!kernel.empty())
        resources[kernel].copiedFrames[function] = bytes;
    }
  }
}

static Expected<Resources> measure(const Module &module, AssembleOptions options,
                                   Assembly assembly) {
  constexpr Architecture oldest{75};
  if (!options.architecture.number)
    options.architecture = std::max(module.architecture().value_or(oldest), oldest);
  options.ptxasOptions.emplace_back("-v");
  if (assembly == Assembly::FunctionsApart && !isRelocatable(options.ptxasOptions))
    options.ptxasOptions.emplace_back("-c");

  DiagnosticEngine unheard([](const Diagnostic &) {});
  Expected<Assembled> assembled = assemble(module, options, unheard);
  if (!assembled && !isRelocatable(options.ptxasOptions)) {
    // Loose PTX does not say whether it is a unit that calls into others.
    options.ptxasOptions.emplace_back("-c");
    options.links = options.linksDeviceRuntime = false;
    Expected<Assembled> unit = assemble(module, options, unheard);
    llvm::consumeError(unit ? assembled.takeError() : unit.takeError());
    if (unit)
      assembled = std::move(unit);
  }
  if (!assembled)
    return assembled.takeError();
  Expected<Cubin> cubin = Cubin::parse(assembled->cubin);
  auto functions = cubin ? cubin->functions() : cubin.takeError();
  if (!functions)
    return functions.takeError();

  uint64_t reserved = options.architecture.number >= 90 && !cubin->isRelocatable() ? 1024 : 0;
  Resources resources;
  for (const CubinFunction &function : *functions) {
    if (!module.lookUp(function.name))
      continue;
    FunctionResources &found = resources[function.name];
    found.registers = function.registers.value_or(0);
    found.codeBytes = function.code.size();
    if (function.isKernel) {
      found.stackBytes = function.stackSize;
      found.sharedBytes = std::max(function.sharedSize, reserved) - reserved;
    }
  }
  readFrames(assembled->log, resources);
  return resources;
}

Measurer measureWith(AssembleOptions options) {
  return [options = std::move(options)](const Module &module, Assembly assembly) {
    return measure(module, options, assembly);
  };
}

} // namespace ptxopt
