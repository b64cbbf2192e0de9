#include "Report.h"

#include "ptxopt/Support/Text.h"

#include "llvm/Support/JSON.h"

namespace ptxopt::objdump {
namespace {

namespace json = llvm::json;

/// Raised only when a field goes or changes its meaning.
constexpr int formatVersion = 1;

class JsonReport : public Report {
public:
  JsonReport(raw_ostream &os, StringRef path) : os_(os), json_(os, /*IndentSize=*/2) {
    json_.objectBegin();
    json_.attribute("version", formatVersion);
    text("file", path);
    beginList("modules");
  }

  ~JsonReport() override {
    endList();
    json_.objectEnd();
    os_ << '\n';
  }

  void beginModule(const GpuModule &module) override {
    json_.objectBegin();
    json_.attribute("number", module.number);
    text("member", module.member);
    text("section", module.section);
    beginList("entries");
  }

  void endModule() override {
    endList();
    json_.objectEnd();
  }

  void beginEntry(const Item &item) override {
    const FatbinEntry &entry = *item.entry;
    json_.objectBegin();
    json_.attribute("number", item.number);
    text("kind", spelling(entry.kind()));
    text("architecture", entry.architecture());
    json_.attribute("size", entry.size());
    json_.attribute("storedSize", entry.storedSize());
    text("compression", spelling(entry.compression()));
    text("identifier", entry.identifier());
    text("options", entry.options());
    if (!item.path.empty())
      text("extractedTo", item.path);
  }

  void endEntry() override { json_.objectEnd(); }

  void functions(ArrayRef<CubinFunction> functions) override {
    beginList("functions");
    for (const CubinFunction &function : functions)
      json_.object([&] {
        text("name", function.name);
        text("demangled", readableName(function.name));
        text("kind", function.isKernel ? "kernel" : "function");
        json_.attribute("size", function.code.size());
        json_.attribute("registers", function.registers);
        json_.attribute("stack", function.stackSize);
      });
    endList();
  }

  void relocations(ArrayRef<CubinRelocation> relocations) override {
    beginList("relocations");
    for (const CubinRelocation &relocation : relocations)
      json_.object([&] {
        text("section", relocation.section->name);
        json_.attribute("offset", relocation.offset);
        text("type", relocationName(relocation.type));
        text("symbol", relocation.symbol->name);
        json_.attribute("addend", relocation.addend);
      });
    endList();
  }

private:
  void text(StringRef key, StringRef value) { json_.attribute(key, validUtf8(value)); }

  void beginList(StringRef key) {
    json_.attributeBegin(key);
    json_.arrayBegin();
  }

  void endList() {
    json_.arrayEnd();
    json_.attributeEnd();
  }

  raw_ostream &os_;
  json::OStream json_;
};

} // namespace

std::unique_ptr<Report> createJsonReport(raw_ostream &os, StringRef path) {
  return std::make_unique<JsonReport>(os, path);
}

} // namespace ptxopt::objdump
