#include "ptxopt/Wrapper/Steps/Compile/HostStep.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Host/Emit/StackLimit.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Host/Source/LaunchStubs.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Folding.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/AssembleStep.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEndSteps.h"
#include "ptxopt/Wrapper/Steps/Compile/PackStep.h"
#include "ptxopt/Wrapper/Steps/Compile/UnitSides.h"
#include "ptxopt/Wrapper/Steps/Compile/UnitTypes.h"
#include "ptxopt/Wrapper/Steps/PatchedFatbin.h"

#include "llvm/Support/FileSystem.h"

namespace ptxopt {

namespace {

class UnitBuilder {
public:
  UnitBuilder(const Session &session, const Command &compiler, StringRef source,
              DiagnosticEngine &diagnostics)
      : session_(session), compiler_(compiler), diagnostics_(diagnostics), source_(source),
        stub_((source.drop_back(StringRef("cpp").size()) + "stub.c").str()) {}

  Error run() {
    if (Error error = session_.settings().unitOptions().moveInto(options_))
      return error;
    if (Error error = session_.stepThatWrites(stub_).moveInto(cicc_))
      return error;
    if (Error error = session_.stepThatWrites(fatbinSourceOf(cicc_)).moveInto(fatbinary_))
      return error;
    if (Error error = describeUnit(session_, fatbinary_, ptxFiles_).moveInto(record_))
      return error;
    sides_.emplace(session_, UnitFiles{compiler_, source_, stub_, ptxFiles_, isPortable()}, record_,
                   diagnostics_);
    if (Error error = sides_->readSources())
      return error;
    if (Error error = session_.run(Phase::HostCompile, [&](Action action) { return run(action); }))
      return error;
    if (Error error = sides_->makeRequestsHarmless(objectPath()))
      return error;
    if (Error error = isPortable() ? alignFunctions() : Error::success())
      return error;
    return session_.finishHostStep(fatbinSourceOf(cicc_));
  }

private:
  Error run(Action action) {
    switch (action) {
    case Action::MendStubs:
      return mendStubs();
    case Action::FindHazards:
      return sides_->findHazards().moveInto(hazards_);
    case Action::LabelHostSide:
      if (Error error = sides_->labelHostSource())
        return error;
      return isPortable() ? sides_->makeRequests() : Error::success();
    case Action::CompileBothSidesAgainIfNeeded:
    case Action::CompileHostSideAgainIfNeeded:
      if (Expected<bool> isNeeded = sides_->mayUsePointers(); !isNeeded || !*isNeeded)
        return isNeeded.takeError();
      [[fallthrough]];
    case Action::CompileBothSidesAgain:
      return readBothSides(action);
    case Action::RunPasses:
      for (size_t index = 0; index < ptxFiles_.size(); ++index)
        if (Error error = rewrite(index))
          return error;
      return Error::success();
    case Action::Assemble:
      return assembleAll();
    case Action::Pack:
      // A device link makes the fat binary that runs.
      return hasDeviceLink() ? runTool(fatbinary_)
                             : packForPatching(session_, fatbinary_, host_.placeholders());
    case Action::RecordUnit:
      return recordUnit();
    case Action::CompileHostSide:
      return compileHostSide();
    case Action::ReadHostObject:
      return readObject();
    case Action::ReadHostObjectIfNeeded:
      return readObjectForReports();
    case Action::RecordUnitInObject:
      return recordUnitInObject();
    default:
      return misplaced(action);
    }
  }

  bool isPortable() const { return options_.pipeline.needs().hostAddresses; }

  bool hasDeviceLink() const { return session_.settings().plan.hasDeviceLink; }
  StringRef objectPath() const { return optionValue(compiler_.arguments, "-o"); }

  Error mendStubs() const {
    auto stubs = readFile(stub_);
    return stubs ? writeFile(stub_, decayCapturedFunctions((*stubs)->getBuffer()))
                 : stubs.takeError();
  }

  Error readBothSides(Action action) {
    if (Error error = sides_->probeHostSide())
      return error;
    if (action == Action::CompileHostSideAgainIfNeeded)
      record_.keptPtx = record_.ptx;
    else if (Error error = sides_->completeDeviceSide(/*keepsAllClasses=*/action ==
                                                      Action::CompileBothSidesAgain))
      return error;
    host_ = *record_.host;
    return Error::success();
  }

  Error rewrite(size_t index) {
    auto module = readUnitPtx(record_, record_.ptx[index]);
    if (!module)
      return module.takeError();
    std::unique_ptr<Module> kept;
    if (!record_.keptPtx.empty()) {
      if (Error error = readUnitPtx(record_, record_.keptPtx[index]).moveInto(kept))
        return error;
      DeviceFunctions deviceFunctions(*kept);
      for (HostFunction &function : host_.functions)
        function.device = deviceFunctions.find(function, /*isOwnUnit=*/true);
    }

    RewriteOptions options = options_;
    options.world.host = &host_;
    options.world.hazards = &hazards_;
    if (wantsManagedHeap(options.pipeline))
      llvm::erase_if(hazards_, std::mem_fn(&SourceHazard::isFromNew));
    for (SourceHazard &hazard : hazards_)
      hazard.isRepeated = index > 0;
    PointerUses uses = findPointerUses(**module);
    bool lacksCallees = isPortable() && uses.callsOtherUnits && !hasDeviceLink();
    if (lacksCallees || (isPortable() && uses.needsLink())) {
      // This code never runs: the link builds it anew.
      needsLink_ = true;
      options.world.isClosed = false;
      if (Error error = passesBeforeJoin(options_.pipeline).moveInto(options.pipeline))
        return error;
    }
    session_.settings().prepare(options, (*module)->architecture());
    Expected<Command> cicc = session_.stepThatWrites(ptxFiles_[index]);
    if (!cicc)
      return cicc.takeError();
    useHierarchies(*cicc, options);
    auto rewritten = rewriteModule(std::move(*module), /*isLinked=*/false, options, diagnostics_);
    if (!rewritten || (!rewritten->changed && !lacksCallees))
      return rewritten.takeError();
    stackGrowth_.cover(rewritten->stackGrowth);
    if (lacksCallees)
      defineAsTraps(*rewritten->module);
    return writeFile(ptxFiles_[index], printModule(*rewritten->module));
  }

  Error assembleAll() {
    for (StringRef argument : fatbinary_.arguments) {
      if (!argument.starts_with("--image3=kind=elf"))
        continue;
      Expected<Command> ptxas = session_.stepThatWrites(argument.split(",file=").second);
      if (!ptxas)
        return ptxas.takeError();
      if (Error error = needsLink_ && !hasDeviceLink() ? spareIdleWork(*ptxas) : Error::success())
        return error;
      if (Error error = assembleRewritten(*ptxas, diagnostics_, /*isLinkedByPtxopt=*/true,
                                          session_.settings().cacheDirectory))
        return error;
    }

    return Error::success();
  }

  /// The unit's own cubin never runs, so it lacks what would take ptxas longest, unless the user
  /// wants to hear of that. The PTX stays whole.
  Error spareIdleWork(Command &ptxas) const {
    auto input = llvm::find_if(ptxas.arguments,
                               [&](auto &word) { return llvm::is_contained(ptxFiles_, word); });
    if (input == ptxas.arguments.end() || verboseFlag.isIn(ptxas.arguments))
      return Error::success();
    auto text = readFile(*input);
    auto module = text ? readPtx(std::move(*text)) : text.takeError();
    if (!module || (*module)->isDebug())
      return module.takeError();
    emptyIndirectTargets(**module);
    *input = session_.fileFor(*input, "idle.ptx");
    return writeFile(*input, printModule(**module));
  }

  Error completeRecord() {
    record_.placeholders = host_.placeholders();
    if (!isPortable() || options_.pipeline.needs().realAddresses)
      if (Error error = addRewrittenPtx(session_, ptxFiles_, record_))
        return error;
    if (isPortable())
      return describeTypes(session_, record_, ptxFiles_, source_).moveInto(record_.deviceTypes);
    record_.keptPtx.clear();
    return addTypesForDeviceLink(session_, ptxFiles_, record_);
  }

  Error addToHostSide(StringRef source) const {
    return appendToFile(optionValue(fatbinary_.arguments, "--embedded-fatbin"), source);
  }

  Error recordUnit() {
    if (Error error = completeRecord())
      return error;
    Expected<std::string> source = recordSource(record_);
    if (!source)
      return source.takeError();
    if (isPortable() || hasDeviceLink())
      *source += addressArraySource(localAddressesName(record_.id), localSymbols(host_));
    return addToHostSide(*source);
  }

  Error compileHostSide() {
    if (stackGrowth_ && !needsLink_)
      if (Error error = addToHostSide(stackGrowthMarkSource(stackGrowth_)))
        return error;
    if (record_.hasLtoIr && options_.pipeline.mayChangeModule())
      if (Error error = addToHostSide(deviceLinkDemandSource()))
        return error;
    if (!isPortable())
      return compileWithoutRegistration();
    Command compiler = compilerWithoutFolding(compiler_, cicc_);
    std::string source = unitRegistrationSource(record_.id, hasDeviceLink(), needsLink_);
    llvm::append_range(compiler.arguments, readableHostOptions);
    if (session_.settings().plan.has(Phase::HostCompile, Action::ReadHostObject))
      source += roomForRecordSource(record_.id);
    if (Error error = addToHostSide(source))
      return error;
    return sides_->compileHostSide(compiler);
  }

  /// The device sees the host's addresses, and compilers align a function only if that is faster.
  Error alignFunctions() const {
    if (!llvm::sys::fs::is_regular_file(objectPath()))
      return Error::success();
    return withObject(objectPath(), [&](const ElfFile &object) {
      return writeFile(objectPath(), object.withCodeAlignment(HostProgram::functionAlignment));
    });
  }

  Error compileWithoutRegistration() {
    Command compiler = compiler_;
    if (session_.settings().plan.has(Phase::HostCompile, Action::ReadHostObjectIfNeeded))
      if (Error error = sides_->mayUsePointers().moveInto(reportsNeedHost_))
        return error;
    if (reportsNeedHost_)
      llvm::append_range(compiler.arguments, readableHostOptions);
    return runTool(compiler);
  }

  Error readObjectForReports() {
    if (!reportsNeedHost_)
      return Error::success();
    bool holdsCode = llvm::sys::fs::is_regular_file(objectPath()) &&
                     llvm::none_of(compiler_.arguments,
                                   [](StringRef word) { return word.starts_with("-flto"); });
    if (!holdsCode)
      return readBothSides(Action::CompileBothSidesAgainIfNeeded);
    if (Error error = readObject())
      return error;
    host_ = *record_.host;
    return Error::success();
  }

  Error readObject() {
    // Such as /dev/null.
    if (!llvm::sys::fs::is_regular_file(objectPath()))
      return Error::success();
    if (Error error = readFile(objectPath()).moveInto(objectBytes_))
      return error;
    if (Error error = ElfFile::parse(objectBytes_->getBuffer()).moveInto(object_))
      return error;
    if (Error error = sides_->readHostObject(*object_))
      return error;
    return sides_->completeDeviceSide(/*keepsAllClasses=*/isPortable());
  }

  Error recordUnitInObject() {
    if (!object_)
      return Error::success();
    if (Error error = completeRecord())
      return error;
    Expected<std::string> bytes = withRecord(*object_, record_);
    return bytes ? writeFile(objectPath(), *bytes) : bytes.takeError();
  }

  const Session &session_;
  const Command &compiler_;
  DiagnosticEngine &diagnostics_;
  std::string source_, stub_;
  RewriteOptions options_;
  Command cicc_, fatbinary_;
  UnitRecord record_;
  std::vector<std::string> ptxFiles_;
  std::optional<UnitSides> sides_;
  /// What the passes see. It is empty unless they need it.
  HostProgram host_;
  std::vector<SourceHazard> hazards_;
  std::unique_ptr<llvm::MemoryBuffer> objectBytes_;
  std::optional<ElfFile> object_;
  StackGrowth stackGrowth_;
  bool needsLink_ = false, reportsNeedHost_ = false;
};

} // namespace

StringRef hostSideIn(const Command &compiler) {
  if (llvm::is_contained(compiler.arguments, "-c"))
    for (StringRef argument : compiler.arguments)
      if (argument.ends_with(".cudafe1.cpp"))
        return argument;
  return {};
}

Error runHostCompiler(const Session &session, const Command &compiler, StringRef source,
                      DiagnosticEngine &diagnostics) {
  return UnitBuilder(session, compiler, source, diagnostics).run();
}

} // namespace ptxopt
