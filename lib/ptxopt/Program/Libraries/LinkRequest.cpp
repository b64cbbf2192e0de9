#include "ptxopt/Program/Libraries/LinkRequest.h"

#include "ptxopt/Program/Units/Fields.h"
#include "ptxopt/Support/Version.h"

namespace ptxopt {

std::string LinkRequest::cacheKey() const {
  return ("link at load " + version() + " " + packFields(*this)).str();
}

} // namespace ptxopt
