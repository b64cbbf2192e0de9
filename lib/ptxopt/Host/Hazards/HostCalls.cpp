// A `__host__ __device__` template may call a host function with at most a warning, which libraries
// turn off. nvcc then takes the call for unreachable, and drops it with the code around it.

#include "ptxopt/Host/Hazards/Hazards.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

#include <deque>

namespace ptxopt {

/// The device has these though the file does not declare them, or they only report errors.
static bool isOfImplementation(StringRef name) {
  std::string plain = plainName(name);
  return name.starts_with("_Zn") || name.starts_with("_Zd") || StringRef(plain).starts_with("__") ||
         name == "_ZSt9terminatev";
}

void findHostCalls(const LoweredCode &code, Hazards &hazards) {
  struct Visit {
    Definition function, kernel;
    /// The last token in the user's own code on the way here.
    std::optional<size_t> usersCall;
  };
  const SourceTokens &tokens = code.tokens;
  std::deque<Visit> visits;
  llvm::StringSet<> seen;
  for (const Definition &kernel : code.kernels)
    visits.push_back({kernel, kernel, std::nullopt});

  for (; !visits.empty(); visits.pop_front()) {
    Visit visit = visits.front();
    for (size_t index = visit.function.body; index < tokens.closing(visit.function.body); ++index) {
      StringRef name = tokens.at(index);
      const auto *callee = code.definitions.find(name);
      bool isMissing =
          name.starts_with("_Z") && tokens.at(index + 1) == "(" && !code.declared.contains(name);
      if ((callee == code.definitions.end() && !isMissing) || !seen.insert(name).second)
        continue;
      std::optional<size_t> use = tokens[index].isInSystemHeader ? visit.usersCall : index;
      if (!isMissing)
        visits.push_back({callee->second, visit.kernel, use});
      else if (!isOfImplementation(name))
        hazards.push_back(
            {SourceHazard::Kind::HostCall, locate(tokens[use.value_or(index)]),
             "device code calls the host function '" + shortName(name) +
                 "'; nvcc drops the call, and the code around it",
             noteAt(tokens[visit.kernel.body],
                    "kernel '" + shortName(visit.kernel.name) + "' reaches that call")});
    }
  }
}

} // namespace ptxopt
