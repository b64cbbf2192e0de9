#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"

#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/TypeOperatorCompile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace ptxopt {

static constexpr llvm::StringLiteral keepAllFlag = "--keep-device-functions";

namespace {

class KeptCompiler {
public:
  /// `keepsAll` also keeps what cannot be marked, such as implicit members.
  KeptCompiler(const Session &session, Command cicc, SourceEditor &editor, bool keepsAll)
      : session_(session), cicc_(std::move(cicc)), editor_(editor), keepsAll_(keepsAll),
        output_(optionValue(cicc_.arguments, "-o")) {}

  /// Succeeds only if the front end has nothing to say.
  Expected<bool> tryInSilence(const SourceEdits &edits) {
    Expected<FrontEndResult> result = compileEdited(session_, cicc_, editor_.edit(edits));
    if (!result)
      return result.takeError();
    return result->printedAnything ? false : dropWhatDoesNotAssemble();
  }

  Error run(ArrayRef<SourceEdits> attempts) {
    cicc_ = quietRerunOf(cicc_);
    for (const SourceEdits &edits : attempts) {
      if (Expected<bool> isDone = attempt(edits); !isDone || *isDone)
        return isDone.takeError();
      // Few programs need deleters or what lies in system headers, and the user cannot mend either.
      if (kept.problem.empty() && !edits.keepDeleters)
        kept.problem = failure_;
    }
    if (Error error = runToolQuietly(cicc_).takeError())
      return error;
    return readOutput();
  }

  KeptPtx kept;

private:
  Expected<bool> attempt(const SourceEdits &edits) {
    for (;;) {
      std::string source = editor_.edit(edits);
      if (source == rejected_)
        return false;
      Command cicc = cicc_;
      if (keepsAll_ && !llvm::is_contained(cicc.arguments, keepAllFlag))
        cicc.arguments.insert(cicc.arguments.begin(), keepAllFlag.str());
      Expected<FrontEndResult> result = compileEdited(session_, cicc, source);
      rejected_ = std::move(source);
      if (!result)
        return result.takeError();
      if (result->errors.empty())
        return dropWhatDoesNotAssemble();

      failure_ = result->errors.front().text;
      std::vector<std::pair<StringRef, unsigned>> places;
      for (const FrontEndResult::Complaint &error : result->errors)
        places.emplace_back(error.file, error.line);
      std::vector<StringRef> names = editor_.giveUp(places);
      for (StringRef name : names)
        kept.givenUp.emplace(name, failure_);
      if (names.empty())
        return false;
    }
  }

  Error readOutput() {
    auto file = readFile(output_);
    if (file)
      kept.text = (*file)->getBuffer().str();
    return file.takeError();
  }

  /// With a virtual architecture ptxas only checks its input, which takes little time.
  Expected<std::map<size_t, std::string>> findRejectedLines() {
    Command ptxas{{}, {"-c", "-w", "-arch", optionValue(cicc_.arguments, "-arch").str(), output_}};
    ptxas.capture = true;
    if (Error error = Toolkit().find("ptxas").moveInto(ptxas.program))
      return error;
    Expected<ProcessResult> result = runProcess(ptxas);
    if (!result)
      return result.takeError();
    if (result->signal)
      return failureOf(ptxas, *result);
    std::map<size_t, std::string> lines;
    llvm::Regex located(", line ([0-9]+); (error|fatal) *: (.*)");
    for (StringRef message : llvm::split(result->err, '\n'))
      if (SmallVector<StringRef, 4> parts; located.match(message, &parts))
        if (size_t line = 0; llvm::to_integer(parts[1], line))
          lines.emplace(line, parts[3]);
    return lines;
  }

  /// Returns whether the program has all that it needs without those functions.
  Expected<bool> dropWhatDoesNotAssemble() {
    if (Error error = readOutput())
      return error;
    std::string original = kept.text;
    BodyText bodies(original);
    for (;;) {
      auto lines = findRejectedLines();
      if (!lines)
        return lines.takeError();
      if (lines->empty())
        return kept.text == original ? true : dropEmptied();
      failure_ = lines->begin()->second;
      bool changed = bodies.emptyUnbalanced();
      if (!changed)
        for (const auto &[line, reason] : *lines)
          changed |= bodies.emptyAt(line, reason);
      if (!changed)
        return kept.text == original ? false : dropEmptiedAndCheck();
      if (Error error = writeFile(output_, kept.text = bodies.str()))
        return error;
    }
  }

  /// ptxas goes on rejecting a function's head, such as one with a result of no size, until the
  /// function is gone.
  Expected<bool> dropEmptiedAndCheck() {
    Expected<bool> isDropped = dropEmptied();
    if (!isDropped || !*isDropped)
      return isDropped;
    auto lines = findRejectedLines();
    return lines ? Expected<bool>(lines->empty()) : lines.takeError();
  }

  Expected<bool> dropEmptied() {
    auto module =
        readPtx(llvm::MemoryBuffer::getMemBufferCopy(kept.text, sourceOf(cicc_) + ".ptx"));
    if (!module)
      return module.takeError();
    llvm::DenseSet<Symbol *> needed = neededByProgram(**module);
    std::vector<Symbol *> emptied;
    for (auto [function, reason] : BodyText::findEmptied(**module, kept.text)) {
      if (needed.contains(function))
        return false;
      emptied.push_back(function);
      kept.givenUp.emplace(plainName(function->name()), reason);
    }
    for (const std::string &name : dropFunctions(**module, emptied))
      kept.givenUp.emplace(plainName(name), "it needs a function that does not");
    if (Error error = writeFile(output_, kept.text = printModule(**module)))
      return error;
    return true;
  }

  const Session &session_;
  Command cicc_;
  SourceEditor &editor_;
  bool keepsAll_;
  std::string output_;
  /// The latest message of a tool that rejected something.
  std::string failure_;
  /// The source of the latest attempt. Many edits change nothing in most units.
  std::string rejected_;
};

} // namespace

Expected<KeptPtx> compileKeeping(const Session &session, const Command &cicc, SourceEditor &editor,
                                 ArrayRef<SourceEdits> attempts) {
  KeptCompiler compiler(session, cicc, editor, /*keepsAll=*/false);
  Expected<bool> isDone = compiler.tryInSilence(attempts.front());
  if (!isDone)
    return isDone.takeError();
  if (*isDone)
    return std::move(compiler.kept);
  if (Error error = compileWithTypeOperators(session, cicc))
    return error;
  if (Error error = compiler.run(attempts))
    return error;
  return std::move(compiler.kept);
}

/// Each asks for less than the one before.
static std::vector<SourceEdits> editsToTry(bool isPortable) {
  SourceEdits most{.keepFunctions = true, .keepLambdas = true};
  std::vector<SourceEdits> attempts = {most, {.keepFunctions = true}, {.keepLambdas = true}, {}};
  if (isPortable)
    for (auto more : {&SourceEdits::keepDestructors, &SourceEdits::keepVtables,
                      &SourceEdits::keepDeleters, &SourceEdits::inSystemHeaders}) {
      most.*more = true;
      attempts.insert(attempts.begin(), most);
    }
  return attempts;
}

std::string keptLoweredFile(const Session &session, StringRef ptx) {
  return session.fileFor(ptx, "kept.gpu");
}

Expected<KeptPtx> compileKeptCopy(const Session &session, const Command &cicc, SourceEditor &editor,
                                  bool isPortable, bool keepsAll) {
  StringRef ptx = optionValue(cicc.arguments, "-o");
  Command copy = cicc;
  setOptionValue(copy.arguments, "-o", session.fileFor(ptx, "kept.ptx"));
  for (StringRef output : {"--gen_c_file_name", "--stub_file_name"})
    setOptionValue(copy.arguments, output, session.fileFor(ptx, output.drop_front(2)));
  setOptionValue(copy.arguments, "--gen_device_file_name", keptLoweredFile(session, ptx));
  llvm::erase(copy.arguments, "--gen_module_id_file");
  KeptCompiler compiler(session, std::move(copy), editor, keepsAll);
  if (Error error = compiler.run(editsToTry(isPortable)))
    return error;
  return std::move(compiler.kept);
}

} // namespace ptxopt
