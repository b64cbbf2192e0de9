// On the host an extended `__host__ __device__` lambda has a pointer after its captures. Unless the
// device has one too, a class that holds the lambda has another layout there. So its members have
// no key (see EntityKeys) until one of these clears them.

#pragma once

#include "ptxopt/Host/Source/LoweredCode.h"

namespace ptxopt {

/// Whether the front end gives such lambdas that pointer on the device.
bool padsLambdas(const LoweredCode &code);

/// Whether the device function, or one that it names, mentions a class that holds a lambda.
bool mayUseLambdaHolder(const LoweredCode &code, StringRef function);

} // namespace ptxopt
