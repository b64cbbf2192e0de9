// Describes what a file holds, as text or as JSON.

#pragma once

#include "ptxopt/Binary/BinaryFile.h"
#include "ptxopt/Binary/Cubin.h"

namespace ptxopt::objdump {

/// One entry of one module.
struct Item {
  const GpuModule *module;
  const FatbinEntry *entry;
  /// Counts from 1 in each module.
  size_t number;
  /// The file that it is extracted to, if any.
  std::string path = {};

  /// As in "module 3 (solver.o), cubin for sm_90".
  std::string name() const;
};

/// The items for one architecture, or all of them if `architecture` is empty.
std::vector<Item> selectItems(const BinaryFile &file, StringRef architecture);

/// The demangled name. The copy of `f` inside kernel `k` reads "f in k".
std::string readableName(StringRef function);

/// Gets each module, then each of its entries, and after an entry what it holds.
class Report {
public:
  virtual ~Report() = default;

  virtual void beginModule(const GpuModule &module) = 0;
  virtual void endModule() {}
  virtual void beginEntry(const Item &item) = 0;
  virtual void endEntry() {}
  virtual void functions(ArrayRef<CubinFunction> functions) = 0;
  virtual void relocations(ArrayRef<CubinRelocation> relocations) = 0;
};

std::unique_ptr<Report> createTextReport(raw_ostream &os);
/// The text is complete when the report is destroyed.
std::unique_ptr<Report> createJsonReport(raw_ostream &os, StringRef path);

struct ReportOptions {
  bool functions = false;
  bool relocations = false;
};

Error writeReport(ArrayRef<Item> items, const ReportOptions &options, Report &report);

} // namespace ptxopt::objdump
