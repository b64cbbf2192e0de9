// Fuzzes the readers and editors of objects, libraries, programs and archives.

#include "Fuzz.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Binary/Fatbin.h"

void ptxopt::fuzz::testInput(StringRef bytes) {
  if (!Fatbin::hasMagic(bytes) && !Cubin::hasMagic(bytes))
    testBinaryFile(bytes);
}
