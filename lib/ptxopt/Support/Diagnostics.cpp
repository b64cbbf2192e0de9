#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

char DiagnosticError::ID;
char UsageError::ID;

StringRef spelling(Severity severity) {
  switch (severity) {
  case Severity::Note:
    return "note";
  case Severity::Remark:
    return "remark";
  case Severity::Warning:
    return "warning";
  case Severity::Error:
    break;
  }
  return "error";
}

Location Location::inText(StringRef file, StringRef text, size_t offset) {
  // An initializer can make a line of many megabytes.
  constexpr size_t context = 80;
  offset = std::min(offset, text.size());
  size_t lineStart = text.rfind('\n', offset) + 1;
  size_t start = offset - std::min(offset - lineStart, context);
  StringRef excerpt = text.slice(start, offset + context).split('\n').first.rtrim('\r');

  Location location{file.str(), static_cast<unsigned>(text.take_front(lineStart).count('\n') + 1),
                    static_cast<unsigned>(offset - lineStart + 1), excerpt.str(),
                    static_cast<unsigned>(offset - start)};
  for (char &c : location.excerpt)
    if (!llvm::isPrint(c))
      c = c == '\t' ? ' ' : '?';
  return location;
}

void printEscaped(raw_ostream &os, StringRef text) {
  for (unsigned char c : text) {
    if ((c < ' ' && c != '\n' && c != '\t') || c == 0x7f)
      os << "\\x" << llvm::hexdigit(c >> 4) << llvm::hexdigit(c & 15);
    else
      os << c;
  }
}

static void printPlace(raw_ostream &os, const Location &location) {
  printEscaped(os, location.file);
  if (location.line)
    os << ':' << location.line;
  if (location.line && location.column)
    os << ':' << location.column;
  os << ": ";
}

void Diagnostic::print(raw_ostream &os, StringRef tool) const {
  if (location.file.empty())
    os << tool << ": ";
  else
    printPlace(os, location);
  os << spelling(severity) << ": ";
  printEscaped(os, message);
  if (!name.empty())
    os << " [" << name << ']';
  os << '\n';
  if (!location.excerpt.empty()) {
    os << location.excerpt << '\n';
    os.indent(location.caret) << "^\n";
  }
  for (const Diagnostic &note : notes)
    note.print(os, tool);
}

void DiagnosticError::log(raw_ostream &os) const {
  if (!diagnostic_.location.file.empty())
    printPlace(os, diagnostic_.location);
  os << diagnostic_.message;
}

std::error_code DiagnosticError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

Error makeError(const Twine &message) { return makeError({}, message); }

Error makeError(Location location, const Twine &message) {
  return llvm::make_error<DiagnosticError>(
      Diagnostic{Severity::Error, std::move(location), message.str()});
}

Error makeUsageError(const Twine &message) {
  return llvm::make_error<UsageError>(Diagnostic{Severity::Error, {}, message.str()});
}

DiagnosticEngine DiagnosticEngine::printing(StringRef tool) {
  return DiagnosticEngine([tool = tool.str()](const Diagnostic &diagnostic) {
    // One write, so that the messages of parallel builds do not mix.
    std::string text;
    llvm::raw_string_ostream os(text);
    diagnostic.print(os, tool);
    llvm::errs() << text;
  });
}

void DiagnosticEngine::report(const Diagnostic &diagnostic) {
  errorCount_ += diagnostic.severity == Severity::Error;
  handler_(diagnostic);
}

int DiagnosticEngine::report(Error error) {
  int status = !error ? 0 : error.isA<UsageError>() ? 2 : 1;
  llvm::handleAllErrors(
      std::move(error), [&](const DiagnosticError &failure) { report(failure.diagnostic()); },
      [&](const llvm::ErrorInfoBase &failure) {
        report(Diagnostic{Severity::Error, {}, failure.message()});
      });
  return status;
}

void DiagnosticEngine::warn(Location location, const Twine &message, StringRef name) {
  report(Diagnostic{Severity::Warning, std::move(location), message.str(), name.str()});
}

} // namespace ptxopt
