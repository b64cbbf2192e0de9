// Errors, warnings and remarks, and the one place that they are sent to.
//
// Library code never prints. It returns a failure as an llvm::Error, and sends
// everything that does not stop the work to a DiagnosticEngine.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <functional>
#include <string>
#include <vector>

namespace ptxopt {

enum class Severity { Note, Remark, Warning, Error };

StringRef spelling(Severity severity);

/// A place in a file. Parts that are not known are empty or zero.
struct Location {
  std::string file = {};
  unsigned line = 0;
  unsigned column = 0;
  /// The text around the place, and the index in it that the caret points to.
  std::string excerpt = {};
  unsigned caret = 0;

  /// The place `offset` bytes into `text`, which is the content of `file`.
  static Location inText(StringRef file, StringRef text, size_t offset);
};

struct Diagnostic {
  Severity severity = Severity::Error;
  Location location = {};
  std::string message = {};
  /// The warning's name, or the pass that made the remark. May be empty.
  std::string name = {};
  std::vector<Diagnostic> notes = {};

  /// Writes `file:line:col: error: message`, the excerpt, a caret and the notes.
  /// `tool` stands in for the file when there is none.
  void print(raw_ostream &os, StringRef tool) const;
};

/// An llvm::Error that knows where it happened.
class DiagnosticError : public llvm::ErrorInfo<DiagnosticError> {
public:
  static char ID;

  explicit DiagnosticError(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)) {}

  const Diagnostic &diagnostic() const { return diagnostic_; }
  void log(raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override;

private:
  Diagnostic diagnostic_;
};

/// A wrong command line or pipeline, for which the tools exit with status 2.
class UsageError : public llvm::ErrorInfo<UsageError, DiagnosticError> {
public:
  static char ID;
  using ErrorInfo::ErrorInfo;
};

Error makeError(const Twine &message);
Error makeError(Location location, const Twine &message);
Error makeUsageError(const Twine &message);

/// Hands diagnostics to a handler and counts the errors. Use one for each thread.
class DiagnosticEngine {
public:
  using Handler = std::function<void(const Diagnostic &)>;

  explicit DiagnosticEngine(Handler handler) : handler_(std::move(handler)) {}

  /// An engine that prints to standard error on behalf of `tool`.
  static DiagnosticEngine printing(StringRef tool);

  void report(const Diagnostic &diagnostic);
  /// Reports every failure in `error`, and returns the exit status for it: 0, 1 or 2.
  int report(Error error);
  void warn(Location location, const Twine &message, StringRef name = {});

  unsigned errorCount() const { return errorCount_; }

private:
  Handler handler_;
  unsigned errorCount_ = 0;
};

/// Writes text that came from a file, with control characters made visible.
void printEscaped(raw_ostream &os, StringRef text);

} // namespace ptxopt
