// A link into a temporary file, which shows what the real one will hold.

#pragma once

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

class TrialLink {
public:
  /// `object` is the file that ptxopt adds to each link.
  TrialLink(const TemporaryDirectory &directory, std::string object, DiagnosticEngine &diagnostics)
      : directory_(directory), object_(std::move(object)), diagnostics_(diagnostics) {}

  /// False if the linker rejects its inputs. The rest tells of the latest run that gave true.
  Expected<bool> run(const LinkCommand &link);

  const ElfFile &file() const { return *file_; }
  ArrayRef<ElfSymbol> symbols() const { return symbols_; }
  /// The files that the linker read.
  ArrayRef<std::string> inputs() const { return inputs_; }

  /// Links once more, to find which of the symbols neither the program nor the roots reach. None
  /// if the linker cannot tell.
  Expected<llvm::StringSet<>> findUnreachedSymbols(const LinkCommand &link,
                                                   ArrayRef<std::string> roots) const;

private:
  Expected<ProcessResult> runLinker(const LinkCommand &link, StringRef output,
                                    bool emitsRelocations) const;
  Error read(StringRef output);

  const TemporaryDirectory &directory_;
  std::string object_;
  DiagnosticEngine &diagnostics_;
  std::unique_ptr<llvm::MemoryBuffer> bytes_;
  std::optional<ElfFile> file_;
  std::vector<ElfSymbol> symbols_;
  std::vector<std::string> inputs_;
  bool lacksRelocations_ = false;
};

} // namespace ptxopt
