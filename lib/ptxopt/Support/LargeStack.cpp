#include "ptxopt/Support/LargeStack.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/Errno.h"

#include <exception>
#include <pthread.h>

namespace ptxopt {

Error runWithStack(size_t bytes, function_ref<void()> work) {
  struct Job {
    function_ref<void()> work;
    std::exception_ptr thrown = {};
  } job{work};
  auto run = [](void *argument) -> void * {
    auto &job = *static_cast<Job *>(argument);
    try {
      job.work();
    } catch (...) {
      job.thrown = std::current_exception();
    }
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread;
  int failure = pthread_create(&thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  if (failure)
    return makeError("cannot start a thread with " + Twine(bytes >> 20) +
                     " MiB of stack: " + llvm::sys::StrError(failure));
  pthread_join(thread, nullptr);
  if (job.thrown)
    std::rethrow_exception(job.thrown);
  return Error::success();
}

} // namespace ptxopt
