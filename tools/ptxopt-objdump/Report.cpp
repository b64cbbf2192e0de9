#include "Report.h"

#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt::objdump {

std::string Item::name() const {
  return module->name() + ", " + spelling(entry->kind()) + " for " + entry->architecture();
}

std::vector<Item> selectItems(const BinaryFile &file, StringRef architecture) {
  std::vector<Item> items;
  for (const GpuModule &module : file.modules())
    for (auto [index, entry] : llvm::enumerate(module.fatbin.entries()))
      if (architecture.empty() || entry.architecture() == architecture)
        items.push_back({&module, &entry, index + 1});
  return items;
}

std::string readableName(StringRef function) {
  auto [kernel, callee] = function.substr(1).split('$');
  if (!function.starts_with("$") || function.starts_with("$__internal") || callee.empty())
    return demangle(function);
  return demangle(callee) + " in " + demangle(kernel);
}

static Error writeCubin(const FatbinEntry &entry, const ReportOptions &options, Report &report) {
  auto contents = entry.contents("");
  if (!contents)
    return contents.takeError();
  Expected<Cubin> cubin = Cubin::parse((*contents)->getBuffer());
  if (!cubin)
    return cubin.takeError();
  if (options.functions) {
    Expected<std::vector<CubinFunction>> functions = cubin->functions();
    if (!functions)
      return functions.takeError();
    report.functions(*functions);
  }
  if (options.relocations)
    report.relocations(cubin->relocations());
  return Error::success();
}

static Error writeModule(ArrayRef<Item> items, const ReportOptions &options, Report &report) {
  report.beginModule(*items.front().module);
  auto endModule = llvm::make_scope_exit([&] { report.endModule(); });
  for (const Item &item : items) {
    report.beginEntry(item);
    auto endEntry = llvm::make_scope_exit([&] { report.endEntry(); });
    if (item.entry->kind() == EntryKind::Cubin && (options.functions || options.relocations))
      if (Error error = writeCubin(*item.entry, options, report))
        return makeError(item.name() + ": " + toString(std::move(error)));
  }
  return Error::success();
}

Error writeReport(ArrayRef<Item> items, const ReportOptions &options, Report &report) {
  while (!items.empty()) {
    ArrayRef<Item> ofModule =
        items.take_while([&](const Item &item) { return item.module == items.front().module; });
    if (Error error = writeModule(ofModule, options, report))
      return error;
    items = items.drop_front(ofModule.size());
  }
  return Error::success();
}

} // namespace ptxopt::objdump
