// On the host an extended `__host__ __device__` lambda has a pointer after its captures. So a class
// that holds one has another layout there, and its members have no key (see EntityKeys). A class
// template over such a lambda need not hold it, though: type erasure uses many that do not.

#pragma once

#include "ptxopt/Host/Source/LoweredCode.h"

namespace ptxopt {

/// Whether the device function, or one that it names, mentions a class that holds a lambda.
bool mayUseLambdaHolder(const LoweredCode &code, StringRef function);

} // namespace ptxopt
