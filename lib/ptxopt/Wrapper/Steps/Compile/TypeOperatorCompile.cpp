#include "ptxopt/Wrapper/Steps/Compile/TypeOperatorCompile.h"

#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

static Expected<bool> canBeAnswered(const Session &session) {
  Expected<RewriteOptions> options = session.settings().unitOptions();
  if (!options)
    return options.takeError();
  return options->pipeline.needs().hostAddresses && session.settings().plan.waitsForHost();
}

static Expected<std::set<unsigned>> findTypeOperands(const Session &session, const Command &cicc,
                                                     StringRef probe) {
  std::set<unsigned> lines;
  if (probe.empty())
    return lines;
  Command command = quietRerunOf(cicc);
  for (StringRef output :
       {"-o", "-olto", "--gen_c_file_name", "--stub_file_name", "--gen_device_file_name"})
    if (StringRef path = optionValue(cicc.arguments, output); !path.empty())
      setOptionValue(command.arguments, output, session.fileFor(path, "probe"));
  llvm::erase(command.arguments, "--gen_module_id_file");
  // A template may be instantiated only by a later compilation.
  command.arguments.insert(command.arguments.begin(),
                           {"--no_defer_parse_function_templates", "--error_limit=1000000"});
  Expected<FrontEndResult> result = compileEdited(session, command, probe);
  if (!result)
    return result.takeError();
  for (const FrontEndResult::Complaint &error : result->errors)
    if (error.file == TypeOperators::probeFile)
      lines.insert(error.line);
  return lines;
}

Expected<Additions> replaceTypeOperators(const Session &session, const Command &cicc,
                                         const SourceTokens &tokens) {
  Expected<bool> isWanted = canBeAnswered(session);
  if (!isWanted)
    return isWanted.takeError();
  if (!*isWanted)
    return Additions();
  TypeOperators operators(tokens, llvm::is_contained(cicc.arguments, "--relaxed_constexpr"));
  auto types = findTypeOperands(session, cicc, operators.probe());
  if (!types)
    return types.takeError();
  return operators.replace(*types);
}

Error compileWithTypeOperators(const Session &session, const Command &cicc) {
  Expected<bool> isWanted = canBeAnswered(session);
  if (!isWanted || !*isWanted)
    return isWanted ? runTool(cicc) : isWanted.takeError();
  auto source = readFrontEndInput(cicc);
  if (!source || !mayUseTypeOperators((*source)->getBuffer()))
    return source ? runTool(cicc) : source.takeError();

  Command first = cicc;
  first.capture = true;
  Expected<ProcessResult> result = runProcess(first);
  if (!result)
    return result.takeError();
  StringRef said = result->err;
  if (result->status && (said.contains("'dynamic_cast'") || said.contains("'typeid'"))) {
    SourceTokens tokens((*source)->getBuffer());
    Expected<Additions> additions = replaceTypeOperators(session, cicc, tokens);
    if (!additions)
      return additions.takeError();
    if (!additions->insertions.empty()) {
      auto edited =
          withInput(session, cicc, tokens.edited(additions->insertions, additions->prologue));
      return edited ? runTool(*edited) : edited.takeError();
    }
  }
  llvm::outs() << result->out;
  llvm::errs() << said;
  return failureOf(first, *result);
}

} // namespace ptxopt
