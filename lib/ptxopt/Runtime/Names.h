/* Symbols' names, as the compiler and as the programmer spell them. */

#pragma once

#include <stdbool.h>

typedef struct Name {
  const char *mangled;
  /* Without the scopes that the compiler invents for file-local symbols. */
  const char *demangled;
} Name;

/* The one object for this name, which lasts as long as the library. Null if memory runs out. */
const Name *ptxoptInternName(const char *mangled);

/* Whether `query` is the mangled name, or the demangled one with or without its return type and
 * its parameters. Blanks do not matter. */
bool ptxoptNameMatches(const Name *name, const char *query);
