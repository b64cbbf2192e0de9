// Tells which lambda or class of the host's source is which of the device's.
//
// Each compiler numbers lambdas, unnamed classes and local classes of one name in the order in
// which it meets them, and `__CUDA_ARCH__` changes that order. So each of these gets a member named
// after the host's definition, which shows in the mangled names of both sides. Two definitions are
// the same only if they stand at the same place: on one line of one file, among the same tokens.

#pragma once

#include "ptxopt/Host/Source/SourceTokens.h"

namespace ptxopt {

/// A lambda holds a class `PREFIX_HEX` with a function `here`, and a class a function `PREFIX_HEX`.
/// Released objects hold these names.
inline constexpr llvm::StringLiteral lambdaLabelPrefix = "__ptxopt_lambda_",
                                     extendedLambdaLabelPrefix = "__ptxopt_lambda_x",
                                     classLabelPrefix = "__ptxopt_class_";
/// On the host, the function `__ptxopt_tag<TAG, LABEL>::here` gives the label of the extended
/// lambda whose wrapper type has that tag.
inline constexpr llvm::StringLiteral tagLabelName = "__ptxopt_tag";

struct Labels {
  Insertions host;
  std::vector<Insertions> devices;
};

Labels makeLabels(const SourceTokens &host, ArrayRef<const SourceTokens *> devices);

/// Adds the labels of tags to what cudafe++ made of labelled source.
std::string labelWrapperTags(StringRef generated);

} // namespace ptxopt
