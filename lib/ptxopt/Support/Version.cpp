#include "ptxopt/Support/Version.h"

#include "ptxopt/version.h"

ptxopt::StringRef ptxopt::version() { return PTXOPT_VERSION; }
