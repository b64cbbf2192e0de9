#include "ptxopt/Pass/PassNeeds.h"

#include <initializer_list>

namespace ptxopt {

void PassNeeds::merge(const PassNeeds &other) {
  for (bool PassNeeds::*need :
       {&PassNeeds::hostSide, &PassNeeds::hostPointers, &PassNeeds::closedWorld,
        &PassNeeds::realAddresses, &PassNeeds::hostAddresses, &PassNeeds::otherUnits,
        &PassNeeds::checkedCalls, &PassNeeds::directCalls, &PassNeeds::flatRecursion,
        &PassNeeds::sourceHazards, &PassNeeds::deviceVersions})
    this->*need |= other.*need;
}

} // namespace ptxopt
