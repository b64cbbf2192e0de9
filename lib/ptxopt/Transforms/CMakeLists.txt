ptxopt_add_layer(Transforms
  SOURCES
    Utils/Normalize.cpp
  USES Pass)
