#include "ptxopt/Wrapper/Steps/Compile/RequestCompile.h"

#include "ptxopt/Host/Match/RequestedSymbols.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/Support/FileSystem.h"

namespace ptxopt {
namespace {

class RequestCompiler {
public:
  RequestCompiler(Command compiler, HostSourceFile source, HostRequests &requests,
                  StringRef scratchObject)
      : compiler_(std::move(compiler)), source_(source), requests_(requests),
        object_(optionValue(compiler_.arguments, "-o")), scratchObject_(scratchObject) {
    compiler_.capture = true;
  }

  Expected<std::optional<std::string>> run() {
    while (!requests_.empty()) {
      Expected<ProcessResult> result = compile(requests_, object_);
      if (!result)
        return result.takeError();
      if (result->status) {
        requests_.giveUp(result->err);
        continue;
      }
      // It may be /dev/null.
      Expected<bool> isMended = llvm::sys::fs::is_regular_file(object_) ? mend() : false;
      if (!isMended)
        return isMended.takeError();
      if (!*isMended)
        return result->out + result->err;
    }
    if (Error error = writeFile(source_.path, source_.text))
      return error;
    return std::nullopt;
  }

private:
  Expected<ProcessResult> compile(const HostRequests &requests, StringRef object) const {
    if (Error error = writeFile(source_.path, source_.text.str() + requests.source()))
      return error;
    Command compiler = compiler_;
    setOptionValue(compiler.arguments, "-o", object);
    Expected<ProcessResult> result = runProcess(compiler);
    if (result && result->signal)
      return failureOf(compiler, *result);
    return result;
  }

  static Expected<RequestEffects> effectsIn(StringRef object) {
    RequestEffects effects;
    if (Error error = withObject(
            object, [&](const ElfFile &elf) { return findRequestEffects(elf).moveInto(effects); }))
      return error;
    return effects;
  }

  /// Returns whether the object has to be compiled again.
  Expected<bool> mend() {
    Expected<RequestEffects> effects = effectsIn(object_);
    if (!effects)
      return effects.takeError();
    if (effects->needsDistanceOfImport && !llvm::is_contained(compiler_.arguments, "-fPIC") &&
        !llvm::is_contained(compiler_.arguments, "-fpic")) {
      compiler_.arguments.insert(compiler_.arguments.end(),
                                 {"-fPIC", "-fno-semantic-interposition"});
      return true;
    }
    if (effects->initializers.empty() || !requests_.asksForCode())
      return false;
    return dropWhatInitializes(effects->initializers);
  }

  Expected<std::set<std::string>> initializersWith(const HostRequests &requests) const {
    Expected<ProcessResult> result = compile(requests, scratchObject_);
    if (!result || result->status)
      return result ? failureOf(compiler_, *result) : result.takeError();
    Expected<RequestEffects> effects = effectsIn(scratchObject_);
    if (!effects)
      return effects.takeError();
    return std::move(effects->initializers);
  }

  /// Code that is only requested may instantiate a template's variable, as one that numbers a
  /// class. Its initializer would then run, though nvcc's build has none.
  Expected<bool> dropWhatInitializes(const std::set<std::string> &withAll) {
    Expected<std::set<std::string>> own = initializersWith(requests_.withoutCode());
    if (!own || *own == withAll)
      return own ? Expected<bool>(false) : own.takeError();
    return requests_.dropCodeIf([&](const HostRequests &one) -> Expected<bool> {
      Expected<std::set<std::string>> initializers = initializersWith(one);
      return initializers ? Expected<bool>(*initializers != *own) : initializers.takeError();
    });
  }

  Command compiler_;
  HostSourceFile source_;
  HostRequests &requests_;
  std::string object_;
  StringRef scratchObject_;
};

} // namespace

Expected<std::optional<std::string>> compileWithRequests(Command compiler, HostSourceFile source,
                                                         HostRequests &requests,
                                                         StringRef scratchObject) {
  return RequestCompiler(std::move(compiler), source, requests, scratchObject).run();
}

} // namespace ptxopt
