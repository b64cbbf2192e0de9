#pragma once

namespace ptxopt {

class Module;

/// Makes every module-level symbol known before its first use, as PTX requires,
/// by declaring functions ahead and moving variables up. The rest keeps its order.
void orderDeclarations(Module &module);

} // namespace ptxopt
