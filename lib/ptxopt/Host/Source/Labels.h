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
/// Where a pack expansion may make several lambdas of one definition, the function has one of these
/// names, which says whether their numbers follow the pack. For GCC the lambda then also holds one
/// that takes a pointer to the class.
inline constexpr llvm::StringLiteral inOrderLabelName = "inOrder",
                                     inAnyOrderLabelName = "inAnyOrder";
/// On the host, the function `__ptxopt_tag<TAG, LABEL>::here` gives the label of the extended
/// lambda whose wrapper type has that tag.
inline constexpr llvm::StringLiteral tagLabelName = "__ptxopt_tag";

struct Labels {
  Insertions host;
  std::vector<Insertions> devices;
};

struct LabelOptions {
  /// Labels those of CapturingLambdas.h too, which only a template can hand out.
  bool withCaptures = false;
  /// Whether that is the host's compiler.
  bool isForClang = false;
};

Labels makeLabels(const SourceTokens &host, ArrayRef<const SourceTokens *> devices,
                  LabelOptions options);

/// Completes the labels in what cudafe++ made of labelled source, and adds those of tags.
std::string labelWrapperTags(StringRef generated);

} // namespace ptxopt
