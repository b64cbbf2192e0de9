// Finds and runs the programs of the user's CUDA toolkit.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ptxopt {

/// A directory that holds a file of this name holds drop-in replacements, and is not searched.
inline constexpr llvm::StringLiteral dropInMarker = ".ptxopt-drop-in";

/// Cheap to copy, and safe to use from several threads.
class Toolkit {
public:
  /// Looks under $PTXOPT_CUDA_PATH if that is set. Otherwise it looks on PATH, and then under
  /// $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
  Toolkit() = default;
  /// Looks only in `root`/bin and `root`.
  explicit Toolkit(std::string root) : root_(std::move(root)) {}

  /// The path of "ptxas", "nvlink", "nvcc" or the like. It is never one of ptxopt's drop-ins, nor
  /// a compiler cache that would call them. nvlink is taken from beside ptxas if it is there.
  Expected<std::string> find(StringRef tool) const;

  /// The path of a library, such as "libcudadevrt.a", in the toolkit that holds nvlink.
  Expected<std::string> findLibrary(StringRef name) const;

  /// Runs a tool and returns what it printed. A missing tool, a crash, input that is newer than
  /// the toolkit and any other failure each give their own error, which quotes the output.
  Expected<std::string> run(StringRef tool, std::vector<std::string> arguments) const;

private:
  std::string root_;
};

/// Whether the program is one of ptxopt's drop-ins, or a compiler cache that would call them.
bool isStandIn(const std::string &file);

/// The directory of the real nvcc and its profile. `nvcc` may be a link, or a script that runs it.
Expected<std::string> findNvccHome(const std::string &nvcc);
/// The directory of the profile that `nvcc` reads, as a dry run of it tells.
Expected<std::string> askNvccHome(const std::string &nvcc);

} // namespace ptxopt
