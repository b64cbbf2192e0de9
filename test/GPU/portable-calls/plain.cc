#include "units.h"

Op takeInPlainCxx() { return lent; }
Inline buildInPlainCxx() { return {}; }
