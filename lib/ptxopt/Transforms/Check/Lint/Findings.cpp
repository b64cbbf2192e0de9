#include "ptxopt/Transforms/Check/Lint/Findings.h"

#include "ptxopt/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace ptxopt::lint {

/// In the order of Check.
static constexpr llvm::StringLiteral names[] = {
    "no-target",      "wrong-signature", "host-address", "host-object", "other-unit",
    "kernel-address", "recursion",       "registers",    "host-call",   "host-target",
    "host-memory",    "host-kernel",     "sliced-copy",  "layout"};
static_assert(std::size(names) == static_cast<size_t>(Check::Count));

Findings::Findings(PassOptions &options) : asJson_(options.takeFlag("json")) {
  severities_.fill(Severity::Warning);
  severities_[static_cast<size_t>(Check::Registers)] = Severity::Remark;

  auto set = [&](StringRef option, std::optional<Severity> severity) {
    for (const std::string &name : options.takeAll(option)) {
      if (const auto *found = llvm::find(names, name); found != std::end(names))
        severities_[found - names] = severity;
      else if (name == "all")
        std::ranges::replace(severities_, std::optional(Severity::Warning), severity);
      else
        options.reject("there is no warning '" + name + "'; the names are " +
                       llvm::join(ArrayRef(names), ", ") + " and all");
    }
  };
  set("error", Severity::Error);
  set("no", std::nullopt);
}

void Findings::add(Check check, Location location, const Twine &message, const Twine &remedy,
                   std::vector<Diagnostic> notes) {
  auto index = static_cast<size_t>(check);
  if (!wants(check))
    return;
  // Inlining and unrolling make several calls of one in the source.
  std::string text = message.str();
  if (seen_.emplace(location.file, location.line, location.column, text).second)
    findings_.push_back(
        {{*severities_[index], std::move(location), text, names[index].str(), std::move(notes)},
         remedy.str()});
}

void Findings::writeJson(StringRef subject, raw_ostream &os) const {
  llvm::json::OStream json(os);
  auto text = [&](StringRef key, StringRef value) { json.attribute(key, validUtf8(value)); };
  auto placeAndMessage = [&](const Diagnostic &diagnostic) {
    text("file", diagnostic.location.file);
    json.attribute("line", diagnostic.location.line);
    json.attribute("column", diagnostic.location.column);
    text("message", diagnostic.message);
  };
  auto writeFinding = [&](const Finding &finding) {
    text("name", finding.diagnostic.name);
    text("severity", spelling(finding.diagnostic.severity));
    placeAndMessage(finding.diagnostic);
    text("remedy", finding.remedy);
    json.attributeArray("notes", [&] {
      for (const Diagnostic &note : finding.diagnostic.notes)
        json.object([&] { placeAndMessage(note); });
    });
  };
  json.object([&] {
    json.attribute("version", 1);
    text("module", subject);
    json.attributeArray("findings", [&] {
      for (const Finding &finding : findings_)
        json.object([&] { writeFinding(finding); });
    });
  });
  os << '\n';
}

Error Findings::report(StringRef subject, DiagnosticEngine &diagnostics,
                       raw_ostream &output) const {
  if (asJson_)
    writeJson(subject, output);
  size_t errors = 0;
  for (const Finding &finding : findings_) {
    errors += finding.diagnostic.severity == Severity::Error;
    if (asJson_)
      continue;
    Diagnostic diagnostic = finding.diagnostic;
    const Location &place = diagnostic.location;
    diagnostic.notes.push_back(note({place.file, place.line, place.column}, finding.remedy));
    diagnostics.report(diagnostic);
  }
  if (!errors)
    return Error::success();
  return makeError({subject.str()},
                   "lint found " + Twine(errors) + (errors == 1 ? " error" : " errors"));
}

} // namespace ptxopt::lint
