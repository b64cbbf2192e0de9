#include "ptxopt/Support/Jobs.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace ptxopt {

Error runJobs(StringRef stage, size_t count,
              function_ref<Error(size_t index, DiagnosticEngine &)> job, const JobOptions &options,
              DiagnosticEngine &diagnostics) {
  if (count == 0)
    return Error::success();
  struct Outcome {
    std::vector<Diagnostic> diagnostics;
    std::optional<Error> failure;
  };
  std::vector<Outcome> outcomes(count);
  std::atomic<size_t> next = 0;
  std::mutex progressMutex;
  size_t done = 0;
  auto advance = [&](size_t steps) {
    std::scoped_lock lock(progressMutex);
    done += steps;
    if (options.onProgress)
      options.onProgress(stage, done, count);
  };
  auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      Outcome &outcome = outcomes[index];
      DiagnosticEngine engine([&](const Diagnostic &d) { outcome.diagnostics.push_back(d); });
      if (Error error = job(index, engine)) {
        outcome.failure = std::move(error);
        next = count;
      } else {
        advance(1);
      }
    }
  };

  advance(0);
  size_t threads = llvm::hardware_concurrency(options.threads).compute_thread_count();
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < std::min(threads, count))
      others.emplace_back(work);
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
    // The threads that did start take all the jobs.
  }
  work();
  others.clear();
  advance(count - done);

  // Jobs after the first that failed may or may not have run, so nothing of theirs is shown.
  std::optional<Error> failure;
  for (Outcome &outcome : outcomes) {
    if (!failure) {
      for (const Diagnostic &diagnostic : outcome.diagnostics)
        diagnostics.report(diagnostic);
      failure = std::move(outcome.failure);
    } else if (outcome.failure) {
      llvm::consumeError(std::move(*outcome.failure));
    }
  }
  if (failure)
    return std::move(*failure);
  return Error::success();
}

} // namespace ptxopt
