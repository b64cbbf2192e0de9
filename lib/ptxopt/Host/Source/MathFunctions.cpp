#include "ptxopt/Host/Source/MathFunctions.h"

#include "ptxopt/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

namespace {

/// `T` is double, or float for the name that ends in `f`.
struct Family {
  StringRef result;
  /// With commas between them.
  StringRef parameters;
  /// With blanks between them.
  StringRef names;
};

} // namespace

static constexpr Family families[] = {
    {"T", "T",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs "
     "floor j0 j1 lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh "
     "tgamma trunc y0 y1"},
    {"T", "T,T", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"T", "T,T,T", "fma"},
    {"T", "T,int", "ldexp scalbn"},
    {"T", "T,long", "scalbln"},
    {"T", "T,int*", "frexp"},
    {"T", "T,T*", "modf"},
    {"T", "T,T,int*", "remquo"},
    {"T", "int,T", "jn yn"},
    {"int", "T", "ilogb"},
    {"long", "T", "lrint lround"},
    {"long long", "T", "llrint llround"},
    {"void", "T,T*,T*", "sincos"},
};

/// With the type that `T` stands for.
static std::pair<const Family *, StringRef> lookUp(StringRef symbol) {
  for (const Family &family : families)
    for (StringRef name : llvm::split(family.names, ' '))
      if (symbol == name || (symbol.ends_with("f") && symbol.drop_back() == name))
        return {&family, symbol == name ? "double" : "float"};
  return {};
}

bool isMathFunction(StringRef symbol) { return lookUp(symbol).first; }

std::string mathStandInName(StringRef symbol) { return ("__ptxopt_math_" + symbol).str(); }

std::string mathStandInSource(StringRef symbol) {
  auto [family, real] = lookUp(symbol);
  std::vector<std::string> parameters, arguments;
  for (StringRef type : llvm::split(family->parameters, ',')) {
    arguments.push_back("__ptxopt_" + std::to_string(arguments.size()));
    parameters.push_back(replaceAll(type, "T", real) + " " + arguments.back());
  }
  return llvm::formatv(
      "extern \"C\" __attribute__((device,used)) {0} {1}({2}) {{ return ::{3}({4}); }\n",
      replaceAll(family->result, "T", real), mathStandInName(symbol), llvm::join(parameters, ", "),
      symbol, llvm::join(arguments, ", "));
}

} // namespace ptxopt
