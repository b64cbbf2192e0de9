// Runs fatbinary so that start-up code can put the host's addresses into what it makes.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// See patchingSource for the last two. With no values the command runs as it is.
Error packForPatching(const Session &session, Command fatbinary,
                      const std::map<uint64_t, HostValue> &values,
                      const std::map<std::string, std::vector<HostSymbol>> &locals = {});

} // namespace ptxopt
