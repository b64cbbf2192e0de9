// Keeps executable graphs current: once the loaded files change, their kernel nodes get the kernels
// that a launch would. These are the calls of the same names in LibraryInterface.h.

#pragma once

#include "ptxopt/Loader/Files.h"

namespace ptxopt::loader {

void graphInstantiated(void *executable, void *graph);
void graphUpdated(void *executable, void *graph);
void graphNodeChanged(void *executable, void *node, const void *parameters, Library *caller);
void refreshGraph(void *executable, Word generation);
void executableDestroyed(void *executable);
bool takesGraph(void *graph);

} // namespace ptxopt::loader
