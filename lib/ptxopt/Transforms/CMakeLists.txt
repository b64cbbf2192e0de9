ptxopt_add_layer(Transforms
  SOURCES
    Calls/AddressTable.cpp
    Calls/ExposeFnAddr.cpp
    Utils/AbiSignatures.cpp
    Utils/Normalize.cpp
    Utils/RegisterLimits.cpp
  USES Pass)
