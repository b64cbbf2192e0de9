#include "ptxopt/Wrapper/Steps/Compile/UnitSides.h"

#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Host/Match/VtableLayouts.h"
#include "ptxopt/Host/Source/DeviceClasses.h"
#include "ptxopt/Host/Source/Labels.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Folding.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"

#include "llvm/Support/FileSystem.h"

#include <deque>

namespace ptxopt {

namespace {

/// What one run of cicc or cudafe++ read.
struct FrontEndInput {
  Command command;
  std::unique_ptr<llvm::MemoryBuffer> text;
  SourceTokens tokens;

  static Expected<FrontEndInput> of(const Session &session, StringRef output) {
    Expected<Command> command = session.stepThatWrites(output);
    if (!command)
      return command.takeError();
    auto text = readFrontEndInput(*command);
    if (!text)
      return text.takeError();
    SourceTokens tokens((*text)->getBuffer());
    return FrontEndInput{std::move(*command), std::move(*text), std::move(tokens)};
  }
};

class SideCompiler {
public:
  SideCompiler(const Session &session, const UnitFiles &unit, DiagnosticEngine &diagnostics)
      : session_(session), unit_(unit), diagnostics_(diagnostics) {}

  Expected<UnitSides> run() {
    for (const std::string &ptx : unit_.ptx) {
      Expected<FrontEndInput> device = FrontEndInput::of(session_, ptx);
      if (!device)
        return device.takeError();
      devices_.push_back(std::move(*device));
    }
    if (Error error = compareSources())
      return error;
    if (Error error = readHostSide())
      return error;
    for (size_t index = 0; index < devices_.size(); ++index)
      if (Error error = compileDeviceSide(index))
        return error;
    warnOfSlots();
    return std::move(sides_);
  }

private:
  void warn(const Twine &message) {
    if (unit_.isPortable && warnings_.insert(message.str()).second)
      diagnostics_.warn({sourceOf(devices_.front().command).str()}, message);
  }

  Error compareSources() {
    labels_.devices.resize(devices_.size());
    // lint alone does not stand in for cudafe++, and does without labels.
    if (!unit_.isPortable && !session_.hasStepThatWrites(unit_.source))
      return Error::success();
    if (Error error = FrontEndInput::of(session_, unit_.source).moveInto(host_))
      return error;
    SmallVector<const SourceTokens *> tokens;
    for (const FrontEndInput &device : devices_) {
      tokens.push_back(&device.tokens);
      if (unit_.isPortable)
        classesThatDiffer_.merge(findClassesThatDiffer(host_->tokens, device.tokens));
    }
    labels_ = makeLabels(host_->tokens, tokens);
    return Error::success();
  }

  /// The real compilation gets the labels too, since they may change how a compiler numbers
  /// lambdas.
  Error labelHostSource() {
    if (labels_.host.empty())
      return Error::success();
    std::string labelled = session_.fileFor(unit_.source, "labelled.cpp");
    Command cudafe = quietRerunOf(host_->command);
    setOptionValue(cudafe.arguments, "--gen_c_file_name", labelled);
    llvm::erase(cudafe.arguments, "--gen_module_id_file");
    auto result = compileEdited(session_, cudafe, host_->tokens.edited(labels_.host));
    if (!result)
      return result.takeError();
    if (!result->errors.empty()) {
      warn("lambdas and local classes cannot be matched with their device versions, and a call of "
           "one that the host names will stop its kernel: " +
           result->errors.front().text);
      return Error::success();
    }
    auto generated = readFile(labelled);
    if (!generated)
      return generated.takeError();
    return writeFile(unit_.source, labelWrapperTags((*generated)->getBuffer()));
  }

  Error compileProbe(StringRef object) const {
    Command probe = unit_.compiler;

    setOptionValue(probe.arguments, "-o", object);

    probe.arguments.insert(probe.arguments.end(),
                           {"-w", "-g0", "-fno-lto", "-ffunction-sections", "-fdata-sections"});
    // An optimizer would remove functions and vtables, but some code compiles only with one.
    Command unoptimized = probe;
    unoptimized.arguments.emplace_back("-O0");
    unoptimized.capture = true;
    Expected<ProcessResult> first = runProcess(unoptimized);
    if (!first || first->signal || !first->status)
      return first ? failureOf(unoptimized, *first) : first.takeError();
    return runToolQuietly(compilerWithoutFolding(probe, devices_.front().command)).takeError();
  }

  Error readHostSide() {
    if (Error error = labelHostSource())
      return error;
    // The stub file launches and registers kernels, and includes the fat binary.
    auto stub = readFile(unit_.stub);
    if (!stub)
      return stub.takeError();
    std::string stubText = (*stub)->getBuffer().str(),
                object = session_.fileFor(unit_.source, "probe.o");
    if (Error error = writeFile(unit_.stub, ""))
      return error;
    Error failure = compileProbe(object);
    if (Error error = llvm::joinErrors(std::move(failure), writeFile(unit_.stub, stubText)))
      return error;

    auto bytes = readFile(object);
    if (!bytes)
      return bytes.takeError();
    Expected<ElfFile> file = ElfFile::parse((*bytes)->getBuffer());
    if (!file)
      return file.takeError();
    if (Error error = readUnitFacts(*file, unit_.id).moveInto(sides_.host))
      return error;
    if (unit_.isPortable &&
        (sides_.host.hasRelativeVtables ||
         llvm::is_contained(unit_.compiler.arguments, "-fexperimental-relative-c++-abi-vtables")))
      return makeError({sourceOf(devices_.front().command).str()},
                       "portable-calls cannot read relative vtables; build without "
                       "-fexperimental-relative-c++-abi-vtables");
    return readKeys(*file).moveInto(hostKeys_);
  }

  Error compileDeviceSide(size_t index) {
    const FrontEndInput &device = devices_[index];
    SourceEditor editor(device.tokens, labels_.devices[index], classesThatDiffer_);
    Expected<KeptPtx> kept = compileKeptCopy(session_, device.command, editor, unit_.isPortable);
    if (!kept)
      return kept.takeError();
    if (!kept->problem.empty())
      warn("some device functions that only host code names cannot be kept, and a call of one will "
           "stop its kernel: " +
           kept->problem);
    sides_.keptPtx.push_back(kept->text);
    if (!unit_.isPortable || (kept->givenUp.empty() && classesThatDiffer_.empty()))
      return Error::success();

    auto module = readPtx(llvm::MemoryBuffer::getMemBufferCopy(kept->text, unit_.ptx[index]));
    if (!module)
      return module.takeError();
    DeviceFunctions functions(**module);
    HostProgram &host = sides_.host;
    for (HostFunction &function : host.functions) {
      function.device = functions.find(function, /*isOwnUnit=*/true);
      auto reason = kept->givenUp.find(plainName(function.symbol.name));
      if (!function.device && reason != kept->givenUp.end())
        warn("'" + sourceName(function.symbol.name) +
             "' does not compile on its own for this GPU, so a call through the host's pointer "
             "will stop its kernel: " +
             reason->second);
    }
    if (!classesThatDiffer_.empty()) {
      host.classesThatDiffer.assign(classesThatDiffer_.begin(), classesThatDiffer_.end());
      addDeviceVtables(host, *hostKeys_, **module, functions.keys(), unit_.id);
      llvm::append_range(host.hostMembers, findVirtualMemberPointers(host_->tokens, Side::Host));
      llvm::append_range(host.deviceMembers,
                         findVirtualMemberPointers(device.tokens, Side::Device));
    }
    for (const HostVtable &vtable : host.vtables)
      if (host.mayBeReadOnDevice(vtable))
        readOnDevice_.insert(vtable.symbol);
    for (HostFunction &function : host.functions)
      function.device = nullptr;
    return Error::success();
  }

  void warnOfSlots() {
    HostProgram adopted = sides_.host;
    for (const HostSymbol &vtable : adoptDeviceLayouts(adopted))
      if (readOnDevice_.contains(vtable))
        warn("the " + sourceName(vtable.name) +
             " may have other slots on the device, which cannot be found out; a virtual call on "
             "such "
             "an object from the host will stop its kernel");
    for (const HostVtable &vtable : adopted.vtables)
      for (const auto &slots : vtable.memberSlots)
        if (llvm::any_of(slots, std::mem_fn(&HostVtable::MemberSlot::isAmbiguous)))
          warn("the " + sourceName(vtable.symbol.name) +
               " has other slots on the device, and both sides make pointers to its virtual "
               "members that cannot be told apart; make them on one side");
    warnOfHostMemberPointers();
  }

  /// A slot is translated only for vtables that the host has too, and that the caller's unit holds.
  void warnOfHostMemberPointers() {
    if (sides_.host.hostMembers.empty())
      return;
    for (const ClassDefinition &each : findDeviceClasses(host_->tokens))
      if (classesThatDiffer_.contains(each.name.str()))
        for (StringRef name : findVirtualFunctions(host_->tokens, each))
          if (llvm::is_contained(sides_.host.hostMembers, name))
            warn("the host makes a pointer to the virtual member '" + name +
                 "', whose slot may differ on the device; on an object that the device built, it "
                 "may call the wrong function; make the pointer on the device, or declare the same "
                 "virtual functions on both sides");
  }

  const Session &session_;
  const UnitFiles &unit_;
  DiagnosticEngine &diagnostics_;
  std::optional<FrontEndInput> host_;
  std::deque<FrontEndInput> devices_;
  Labels labels_;
  std::set<std::string> classesThatDiffer_, warnings_;
  std::optional<EntityKeys> hostKeys_;
  std::set<HostSymbol> readOnDevice_;
  UnitSides sides_;
};

} // namespace

Expected<UnitSides> compileBothSides(const Session &session, const UnitFiles &unit,
                                     DiagnosticEngine &diagnostics) {
  return SideCompiler(session, unit, diagnostics).run();
}

} // namespace ptxopt
