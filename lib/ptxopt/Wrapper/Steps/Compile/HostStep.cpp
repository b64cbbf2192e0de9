#include "ptxopt/Wrapper/Steps/Compile/HostStep.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Units/LinkOptions.h"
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
    if (Error error = describeUnit(session_, fatbinary_, &ptxFiles_).moveInto(record_))
      return error;
    if (Error error = session_.run(Phase::HostCompile, [&](Action action) { return run(action); }))
      return error;
    return session_.finishHostStep(fatbinSourceOf(cicc_));
  }

private:
  Error run(Action action) {
    switch (action) {
    case Action::CompileBothSidesAgain:
      return readBothSides();
    case Action::RunPasses:
      for (size_t index = 0; index < ptxFiles_.size(); ++index)
        if (Error error = rewrite(index))
          return error;
      return Error::success();
    case Action::Assemble:
      return assembleAll();
    case Action::Pack:
      // Under -rdc the device link makes the fat binary that runs.
      return session_.settings().isRelocatable
                 ? runTool(fatbinary_)
                 : packForPatching(session_, fatbinary_, host_.placeholders());
    case Action::RecordUnit:
      return recordUnit();
    case Action::CompileHostSide:
      return runTool(isPortable() ? compilerWithoutFolding(compiler_, cicc_) : compiler_);
    default:
      return misplaced(action);
    }
  }

  bool isPortable() const { return options_.pipeline.needs().hostAddresses; }

  Error readBothSides() {
    Expected<UnitSides> sides = compileBothSides(
        session_, {compiler_, source_, stub_, ptxFiles_, record_.id, isPortable()}, diagnostics_);
    if (!sides)
      return sides.takeError();
    host_ = std::move(sides->host);
    record_.keptPtx = std::move(sides->keptPtx);
    record_.host = host_;
    return Error::success();
  }

  Error rewrite(size_t index) {
    auto module = readUnitPtx(record_, record_.ptx[index]);
    if (!module)
      return module.takeError();
    auto kept = readUnitPtx(record_, record_.keptPtx[index]);
    if (!kept)
      return kept.takeError();
    DeviceFunctions deviceFunctions(**kept);
    for (HostFunction &function : host_.functions)
      function.device = deviceFunctions.find(function, /*isOwnUnit=*/true);

    RewriteOptions options = options_;
    options.world.host = &host_;
    if (isPortable() && findPointerUses(**module).needsLink()) {
      // This code never runs: the link builds it anew.
      needsLink_ = true;
      options.world.isClosed = false;
      if (Error error = passesBeforeJoin(options_.pipeline).moveInto(options.pipeline))
        return error;
    }
    session_.settings().prepare(options, (*module)->architecture());
    auto rewritten = rewriteModule(std::move(*module), /*isLinked=*/false, options, diagnostics_);
    if (!rewritten || !rewritten->changed)
      return rewritten.takeError();
    return writeFile(ptxFiles_[index], printModule(*rewritten->module));
  }

  Error assembleAll() {
    for (StringRef argument : fatbinary_.arguments) {
      if (!argument.starts_with("--image3=kind=elf"))
        continue;
      Expected<Command> ptxas = session_.stepThatWrites(argument.split(",file=").second);
      if (!ptxas)
        return ptxas.takeError();
      if (Error error = assembleRewritten(*ptxas, diagnostics_, /*isLinkedByPtxopt=*/true,
                                          session_.settings().cacheDirectory))
        return error;
    }

    return Error::success();
  }

  Error recordUnit() {
    record_.placeholders = host_.placeholders();
    if (!isPortable())
      record_.keptPtx.clear();
    else if (Error error =
                 describeTypes(session_, record_, ptxFiles_, source_).moveInto(record_.deviceTypes))
      return error;
    Expected<std::string> source = record_.embeddingSource();
    if (!source)
      return source.takeError();
    if (isPortable() || session_.settings().isRelocatable)
      *source += addressArraySource(localAddressesName(record_.id), localSymbols(host_));
    if (isPortable())
      *source += unitRegistrationSource(record_.id, session_.settings().isRelocatable, needsLink_);
    return appendToFile(optionValue(fatbinary_.arguments, "--embedded-fatbin"), *source);
  }

  const Session &session_;
  const Command &compiler_;
  DiagnosticEngine &diagnostics_;
  std::string source_, stub_;
  RewriteOptions options_;
  Command cicc_, fatbinary_;
  UnitRecord record_;
  std::vector<std::string> ptxFiles_;
  HostProgram host_;
  bool needsLink_ = false;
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
