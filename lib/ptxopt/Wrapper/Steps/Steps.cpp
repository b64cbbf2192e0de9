#include "ptxopt/Wrapper/Steps/Steps.h"

#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Steps/Compile/AssembleStep.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEndSteps.h"
#include "ptxopt/Wrapper/Steps/Compile/HostStep.h"
#include "ptxopt/Wrapper/Steps/Compile/PackStep.h"
#include "ptxopt/Wrapper/Steps/Link/DeviceLinkStep.h"
#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

namespace ptxopt {

static Error standIn(const Session &session, StringRef tool, const Command &command,
                     DiagnosticEngine &diagnostics) {
  const Session::Settings &settings = session.settings();
  if (tool == "cudafe++")
    return runCudafe(session, command);
  if (tool == "cicc")
    return runCicc(session, command, diagnostics);
  if (tool == "ptxas")
    return runAssembler(session, command, diagnostics);
  if (tool == "nvlink")
    return runDeviceLink(session, command, diagnostics);
  if (tool == "fatbinary")
    return llvm::is_contained(command.arguments, "-link") ? packDeviceLink(session, command)
                                                          : runPacker(session, command);
  if (StringRef source = hostSideIn(command); !source.empty() && settings.plan.waitsForHost())
    return runHostCompiler(session, command, source, diagnostics);
  return runHostLink(settings.plan, LinkCommand(command), settings.passFlags, diagnostics);
}

Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics) {
  Expected<Session> session = Session::join();
  if (!session)
    return session.takeError();
  Command command{{}, arguments.vec()};
  if (Error error = session->findTool(tool).moveInto(command.program))
    return error;
  Error error = standIn(*session, tool, command, diagnostics);
  // The failure may be that the output is also an input.
  if (StringRef output = optionValue(arguments, "-o"); error && llvm::count(arguments, output) < 2)
    error = llvm::joinErrors(std::move(error), removeOutput(output));
  return error;
}

} // namespace ptxopt
