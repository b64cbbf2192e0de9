#include "shapes.h"

Op opOfPlainFile() { return twice; }
