// ptxopt-objdump: looks inside cubins and everything that holds them.

#include "Extract.h"
#include "Report.h"

#include "ptxopt/Support/CommandLine.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutOfMemory.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/Path.h"

using namespace ptxopt;
using namespace ptxopt::objdump;
namespace cl = llvm::cl;

namespace {

constexpr const char *overview = R"(looks inside cubins and all that holds them

FILE is a cubin, a fat binary, an object, a library or a program. Examples:

  ptxopt-objdump --functions app
  ptxopt-objdump --extract-ptx=out --arch=sm_90 libsolver.so
)";

struct CommandLine {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("FILE"), cl::cat(category)};
  cl::opt<bool> list{"list", cl::desc("List modules and their entries (the default)"),
                     cl::cat(category)};
  cl::opt<bool> functions{"functions", cl::cat(category),
                          cl::desc("List each cubin's functions, with size, registers and stack")};
  cl::opt<bool> relocations{"relocs", cl::desc("List each cubin's relocations"), cl::cat(category)};
  cl::opt<std::string> ptxDirectory{"extract-ptx", cl::desc("Write all PTX into DIR"),
                                    cl::value_desc("DIR"), cl::cat(category)};
  cl::opt<std::string> cubinDirectory{"extract-cubin", cl::desc("Write all cubins into DIR"),
                                      cl::value_desc("DIR"), cl::cat(category)};
  cl::opt<std::string> architecture{"arch", cl::desc("Take only the entries for ARCH, as in sm_90"),
                                    cl::value_desc("ARCH"), cl::cat(category)};
  cl::opt<bool> json{"json", cl::desc("Print JSON"), cl::cat(category)};
};

Error extractAll(const CommandLine &line, MutableArrayRef<Item> items,
                 DiagnosticEngine &diagnostics) {
  StringRef stem = line.input == "-" ? "stdin" : llvm::sys::path::stem(line.input);
  std::vector<std::string> missing;
  size_t total = 0;
  for (auto [option, kind] : {std::pair(&line.ptxDirectory, EntryKind::Ptx),
                              std::pair(&line.cubinDirectory, EntryKind::Cubin)}) {
    if (option->empty())
      continue;
    Expected<size_t> count = extract(items, kind, *option, stem);
    if (!count)
      return count.takeError();
    total += *count;
    if (*count == 0)
      missing.push_back(kind == EntryKind::Ptx ? "no PTX to extract" : "no cubin to extract");
  }
  if (missing.empty())
    return Error::success();
  if (total == 0)
    return makeError(missing.front());
  diagnostics.warn({line.input}, missing.front());
  return Error::success();
}

Error dump(StringRef bytes, const CommandLine &line, DiagnosticEngine &diagnostics) {
  Expected<BinaryFile> file = BinaryFile::parse(bytes);
  if (!file)
    return file.takeError();
  std::vector<Item> items = selectItems(*file, line.architecture);
  if (items.empty())
    return makeError("the file holds no GPU code" +
                     (line.architecture.empty() ? "" : " for " + line.architecture));

  if (Error error = extractAll(line, items, diagnostics))
    return error;
  bool extracts = !line.ptxDirectory.empty() || !line.cubinDirectory.empty();
  if (extracts && !line.list && !line.functions && !line.relocations && !line.json)
    return Error::success();

  std::optional<Error> reported;
  Error written = writeFile("-", [&](raw_ostream &os) {
    auto report = line.json ? createJsonReport(os, line.input) : createTextReport(os);
    reported = writeReport(items, {line.functions, line.relocations}, *report);
  });
  return llvm::joinErrors(std::move(*reported), std::move(written));
}

Error run(int argc, char **argv, DiagnosticEngine &diagnostics) {
  CommandLine line;
  if (Error error = parseOptions(argc, argv, overview, {&line.category}))
    return error;
  for (const cl::opt<std::string> *directory : {&line.ptxDirectory, &line.cubinDirectory})
    if (directory->getNumOccurrences() && directory->empty())
      return makeUsageError("--" + directory->ArgStr + " needs a directory");
  auto input = readFile(line.input);
  if (!input)
    return input.takeError();
  if (Error error = dump((*input)->getBuffer(), line, diagnostics))
    return makeError({line.input}, toString(std::move(error)));
  return Error::success();
}

} // namespace

int main(int argc, char **argv) {
  exitWhenOutOfMemory("ptxopt-objdump");
  DiagnosticEngine diagnostics = DiagnosticEngine::printing("ptxopt-objdump");
  return diagnostics.report(run(argc, argv, diagnostics));
}
