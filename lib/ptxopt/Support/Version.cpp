#include "ptxopt/Support/Version.h"

ptxopt::StringRef ptxopt::version() { return PTXOPT_VERSION; }
