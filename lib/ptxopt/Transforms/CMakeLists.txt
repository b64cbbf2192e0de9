ptxopt_add_layer(Transforms
  SOURCES
    Calls/AddressTable.cpp
    Calls/ExposeFnAddr.cpp
    Calls/KernelCodeReads.cpp
    IPO/Link.cpp
    IPO/LinkDebugInfo.cpp
    IPO/LinkHeaders.cpp
    IPO/LinkSymbols.cpp
    Reports/Dot.cpp
    Reports/ReportPass.cpp
    Utils/AbiSignatures.cpp
    Utils/Normalize.cpp
    Utils/RegisterLimits.cpp
    Utils/SharedMemoryBudget.cpp
  USES Analysis)
