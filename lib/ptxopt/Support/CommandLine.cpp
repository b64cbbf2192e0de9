#include "ptxopt/Support/CommandLine.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

Error parseOptions(int argc, char **argv, StringRef overview,
                   ArrayRef<const llvm::cl::OptionCategory *> categories) {
  StringRef tool = llvm::sys::path::filename(argv[0]);
  llvm::cl::HideUnrelatedOptions(categories);
  llvm::cl::SetVersionPrinter([tool](raw_ostream &os) { os << tool << ' ' << version() << '\n'; });

  std::string complaints;
  llvm::raw_string_ostream os(complaints);
  if (llvm::cl::ParseCommandLineOptions(argc, argv, overview, &os))
    return Error::success();

  // LLVM starts each line with the tool's name, and prints a bad value's message itself.
  SmallVector<StringRef> lines;
  StringRef(complaints).split(lines, '\n', -1, /*KeepEmpty=*/false);
  for (StringRef &line : lines)
    line.consume_front((tool + ": ").str());
  return makeUsageError(lines.empty() ? "wrong command line; see --help" : llvm::join(lines, " "));
}

} // namespace ptxopt
