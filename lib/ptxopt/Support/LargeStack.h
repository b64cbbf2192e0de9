// Runs deeply recursive code, however small the caller's stack is.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

/// Runs `work` on a thread with that much stack, and waits for it. What it throws is thrown here.
/// Fails if the thread cannot start, where llvm::thread would abort.
Error runWithStack(size_t bytes, function_ref<void()> work);

} // namespace ptxopt
