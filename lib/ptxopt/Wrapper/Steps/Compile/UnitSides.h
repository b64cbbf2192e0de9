// Finds out what a unit's host side names, and compiles the device side again so that it has all of
// that.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/SourceHazard.h"
#include "ptxopt/Host/Match/EntityKeys.h"
#include "ptxopt/Host/Source/DeviceSurface.h"
#include "ptxopt/Host/Source/HostRequests.h"
#include "ptxopt/Host/Source/Labels.h"
#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Wrapper/Steps/Compile/KeptCompile.h"
#include "ptxopt/Wrapper/Steps/Session.h"

#include <deque>

namespace ptxopt {

struct UnitFiles {
  /// nvcc's command for the host side, which compiles `source`, which includes `stub`.
  const Command &compiler;
  StringRef source, stub;
  /// What cicc wrote for each virtual architecture.
  ArrayRef<std::string> ptx;
  bool isPortable;
};

/// With these, each address that host code takes has a relocation.
inline constexpr std::array<const char *, 2> readableHostOptions = {"-ffunction-sections",
                                                                    "-fdata-sections"};

/// Fills in the `host` and the `keptPtx` of a unit's record, whose `ptx` it reads.
class UnitSides {
public:
  UnitSides(const Session &session, const UnitFiles &unit, UnitRecord &record,
            DiagnosticEngine &diagnostics);

  /// Comes first.
  Error readSources();
  Expected<std::vector<SourceHazard>> findHazards();
  /// Changes the source that the host compiler gets.
  Error labelHostSource();
  /// Follows that. See HostRequests.
  Error makeRequests();
  /// Runs the host's compiler, and leaves out the requests that it rejects.
  Error compileHostSide(const Command &compiler);
  /// Comes last.
  Error makeRequestsHarmless(StringRef object) const;
  /// If false, a check of the unit's pointers has nothing to learn from the host side.
  Expected<bool> mayUsePointers() const;

  /// One of these two reads the host side. The first compiles it for that purpose.
  Error probeHostSide();
  Error readHostObject(const ElfFile &object);
  /// Follows either. Without `keepsAllClasses`, virtual functions are a reason to compile again
  /// only if the host builds a class that the device does not, and the kernels come out empty.
  Error completeDeviceSide(bool keepsAllClasses);

private:
  /// What one run of cicc or cudafe++ read.
  struct FrontEndInput {
    Command command;
    std::unique_ptr<llvm::MemoryBuffer> text;
    SourceTokens tokens;

    DeviceSurface surface() const;
  };

  Expected<FrontEndInput> readInputFor(StringRef output) const;
  /// What the compiler printed, or nothing if no request is left.
  Expected<std::optional<std::string>> compileWithRequests(Command compiler);
  Error compileProbe(StringRef object);
  Error noteRequests(const ElfFile &object);
  /// Compiles the host side with this text in place of the stub file.
  Error probeWith(StringRef stubs, function_ref<Error(const ElfFile &)> read);
  Error compileDeviceSide(size_t index, bool keepsAllClasses);
  /// Counts in `safeMembers_` the functions that this architecture shows to need no layout.
  Error findSafeMembers(size_t index);
  Error noteLayouts(size_t index, const KeptPtx &kept);
  void noteSharedTemplates();
  void warn(const Twine &message);
  void warnOfSlots();

  const Session &session_;
  UnitFiles unit_;
  UnitRecord &record_;
  DiagnosticEngine &diagnostics_;
  std::optional<FrontEndInput> host_;
  std::deque<FrontEndInput> devices_;
  Labels labels_;
  std::optional<VirtualCalls> calls_;
  std::optional<HostRequests> requests_;
  /// The host's source without the requests.
  std::string hostText_;
  std::set<std::string> classesThatDiffer_, warnings_;
  std::optional<EntityKeys> hostKeys_;
  /// The plain names of the functions that the host's object offers to the linker as weak ones.
  std::vector<std::string> offered_;
  std::set<HostSymbol> readOnDevice_;
  std::map<HostSymbol, size_t> safeMembers_;
};

} // namespace ptxopt
