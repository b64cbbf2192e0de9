// Fuzzes the fat binary reader and writer, with decompression.

#include "Fuzz.h"

#include "ptxopt/Binary/Fatbin.h"

void ptxopt::fuzz::testInput(StringRef bytes) {
  if (Fatbin::hasMagic(bytes))
    testBinaryFile(bytes);
}
