// Reports the faults that the wrapper found in the unit's source.

#include "ptxopt/Analysis/SourceHazard.h"
#include "ptxopt/Transforms/Check/Lint/Checks.h"

namespace ptxopt::lint {

static std::pair<Check, StringRef> checkAndRemedy(SourceHazard::Kind kind) {
  switch (kind) {
  case SourceHazard::Kind::HostCall:
    return {Check::HostCall, "make the function __host__ __device__, or use one that is, such as "
                             "its counterpart in cuda::std"};
  case SourceHazard::Kind::HostTarget:
    return {Check::HostTarget, "make the function __host__ __device__"};
  case SourceHazard::Kind::HostMemory:
    return {Check::HostMemory, "only some machines let a GPU read such memory; allocate it with "
                               "cudaMallocManaged, or copy it to the device"};
  case SourceHazard::Kind::HostKernel:
    return {Check::HostKernel,
            "neither a launch nor its template arguments may depend on __CUDA_ARCH__"};
  case SourceHazard::Kind::SlicedCopy:
    return {Check::SlicedCopy, "allocate and copy the size of the object's own class"};
  case SourceHazard::Kind::Layout:
    return {Check::Layout, "declare the same data members whether or not __CUDA_ARCH__ is defined"};
  }
  llvm_unreachable("unknown kind of hazard");
}

void checkSource(const Subject &subject, Findings &findings) {
  if (const auto *hazards = subject.context.world().hazards)
    for (const SourceHazard &hazard : *hazards) {
      if (hazard.isRepeated)
        continue;
      auto [check, remedy] = checkAndRemedy(hazard.kind);
      std::vector<Diagnostic> notes(!hazard.note.message.empty(), hazard.note);
      findings.add(
          check, hazard.use.file.empty() ? Location{subject.module.name().str()} : hazard.use,
          hazard.message,
          remedy + (hazard.isFromNew ? ", or add -Xptxas -pass=portable-calls:managed-heap" : ""),
          std::move(notes));
    }
}

std::string orPortableCalls(const Subject &subject, StringRef limits) {
  const auto *hazards = subject.context.world().hazards;
  if (hazards && !hazards->empty())
    return "";
  return (", or add -Xptxas -pass=portable-calls" + limits).str();
}

} // namespace ptxopt::lint
