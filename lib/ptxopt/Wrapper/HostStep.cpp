#include "ptxopt/Wrapper/HostStep.h"

#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Transforms/Calls/PointerUses.h"
#include "ptxopt/Wrapper/DeviceFunctions.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/FinalLink.h"
#include "ptxopt/Wrapper/Folding.h"
#include "ptxopt/Wrapper/FrontEndSteps.h"
#include "ptxopt/Wrapper/HostFacts.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/LinkOptions.h"
#include "ptxopt/Wrapper/Packing.h"
#include "ptxopt/Wrapper/Ptxas.h"
#include "ptxopt/Wrapper/Registration.h"
#include "ptxopt/Wrapper/StartupCode.h"
#include "ptxopt/Wrapper/Steps.h"
#include "ptxopt/Wrapper/UnitSides.h"
#include "ptxopt/Wrapper/UnitTypes.h"
#include "ptxopt/Wrapper/Words.h"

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
    Expected<Command> cicc = session_.stepThatWrites(stub_);
    if (!cicc)
      return cicc.takeError();
    if (Error error = session_.stepThatWrites(fatbinSourceOf(*cicc)).moveInto(fatbinary_))
      return error;
    if (Error error = describeUnit(session_, fatbinary_, &ptxFiles_).moveInto(record_))
      return error;
    if (Error error = readBothSides())
      return error;
    for (size_t index = 0; index < ptxFiles_.size(); ++index)
      if (Error error = rewrite(index))
        return error;
    if (Error error = assembleAndPack())
      return error;
    if (Error error = runTool(isPortable() ? compilerWithoutFolding(compiler_, *cicc) : compiler_))
      return error;
    return session_.finishHostStep(fatbinSourceOf(*cicc));
  }

private:
  bool isPortable() const { return options_.pipeline.contains("portable-calls"); }

  Error readBothSides() {
    Expected<UnitSides> sides = compileBothSides(
        session_, {compiler_, source_, stub_, ptxFiles_, record_.id, isPortable()}, diagnostics_);
    if (!sides)
      return sides.takeError();
    host_ = std::move(sides->host);
    record_.keptPtx = std::move(sides->keptPtx);
    record_.hostFacts = packFacts(host_);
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
      if (Error error = selectPasses({options.pipeline}, options.pipeline.registry(),
                                     [](const PassInfo &pass) {
                                       return pass.isReport || pass.name == "portable-calls";
                                     })
                            .moveInto(options.pipeline))
        return error;
    }
    session_.settings().prepare(options, (*module)->architecture());
    auto rewritten = rewriteModule(std::move(*module), /*isLinked=*/false, options, diagnostics_);
    if (!rewritten || !rewritten->changed)
      return rewritten.takeError();
    return writeFile(ptxFiles_[index], printModule(*rewritten->module));
  }

  Error assembleAndPack() {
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

    bool needsPatch = !host_.placeholders().empty() && !session_.settings().isRelocatable;
    if (needsPatch)
      keepPatchable(session_, fatbinary_);
    if (Error error = runTool(fatbinary_))
      return error;
    if (needsPatch)
      if (Error error = addPatching(fatbinary_, host_.placeholders(), {}))
        return error;

    record_.placeholders = packPlaceholders(host_.placeholders());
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
  Command fatbinary_;
  UnitRecord record_;
  std::vector<std::string> ptxFiles_;
  HostProgram host_;
  bool needsLink_ = false;
};

} // namespace

Error runHostCompiler(const Session &session, const Command &compiler,
                      DiagnosticEngine &diagnostics) {
  if (session.settings().waitsForHost && llvm::is_contained(compiler.arguments, "-c"))
    for (StringRef argument : compiler.arguments)
      if (argument.ends_with(".cudafe1.cpp"))
        return UnitBuilder(session, compiler, argument, diagnostics).run();
  return runHostLink(compiler, session.settings().passFlags, diagnostics);
}

} // namespace ptxopt
