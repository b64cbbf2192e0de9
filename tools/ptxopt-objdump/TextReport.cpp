#include "Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace ptxopt::objdump {
namespace {

/// Text from the file, in a form that cannot start a line or steer a terminal.
std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  llvm::printEscapedString(text, os);
  return result;
}

std::string numberOrDash(std::optional<uint32_t> number) {
  return number ? std::to_string(*number) : "-";
}

class TextReport : public Report {
public:
  explicit TextReport(raw_ostream &os) : os_(os) {}

  void beginModule(const GpuModule &module) override {
    os_ << escaped(module.name());
    if (!module.section.empty())
      os_ << " in " << escaped(module.section);
    os_ << '\n';
  }

  void beginEntry(const Item &item) override {
    const FatbinEntry &entry = *item.entry;
    os_ << "  " << llvm::left_justify(spelling(entry.kind()), 6)
        << llvm::left_justify(entry.architecture(), 8) << llvm::format_decimal(entry.size(), 9)
        << " bytes";
    if (entry.compression() != Compression::None)
      os_ << ", " << spelling(entry.compression()) << ' ' << entry.storedSize();
    if (!entry.options().empty())
      os_ << ", options: " << escaped(entry.options());
    os_ << '\n';
  }

  void functions(ArrayRef<CubinFunction> functions) override {
    if (!functions.empty())
      os_ << "    kind         size  registers  stack  name\n";
    for (const CubinFunction &function : functions)
      os_ << (function.isKernel ? "    kernel  " : "    function")
          << llvm::format_decimal(function.code.size(), 9)
          << llvm::right_justify(numberOrDash(function.registers), 11)
          << llvm::right_justify(numberOrDash(function.stackSize), 7) << "  "
          << escaped(readableName(function.name)) << '\n';
  }

  void relocations(ArrayRef<CubinRelocation> relocations) override {
    const ElfSection *section = nullptr;
    for (const CubinRelocation &relocation : relocations) {
      if (std::exchange(section, relocation.section) != relocation.section)
        os_ << "    relocations in " << escaped(section->name) << '\n';
      os_ << "      " << llvm::format_hex(relocation.offset, 10) << "  "
          << llvm::left_justify(relocationName(relocation.type), 27) << ' '
          << escaped(relocation.symbol->name);
      if (relocation.addend)
        os_ << (relocation.addend > 0 ? "+" : "") << relocation.addend;
      os_ << '\n';
    }
  }

private:
  raw_ostream &os_;
};

} // namespace

std::unique_ptr<Report> createTextReport(raw_ostream &os) {
  return std::make_unique<TextReport>(os);
}

} // namespace ptxopt::objdump
