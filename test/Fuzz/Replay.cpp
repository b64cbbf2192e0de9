// Runs a fuzz target on the files that the command line names, with no need for libFuzzer.

#include "Fuzz.h"

#include "ptxopt/Support/InputFile.h"

#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;

int main(int argc, char **argv) {
  fuzz::require(argc > 1, "the command line names a file");
  for (const char *path : ArrayRef(argv + 1, argv + argc)) {
    llvm::errs() << path << '\n';
    auto file = fuzz::require(readFile(path), "the input can be read");
    // A block of the exact size lets AddressSanitizer see a read past the end.
    std::vector<char> bytes(file->getBufferStart(), file->getBufferEnd());
    fuzz::testInput({bytes.data(), bytes.size()});
  }
}
