// Fuzzes the cubin reader.

#include "Fuzz.h"

void ptxopt::fuzz::testInput(StringRef bytes) { testCubin(bytes); }
