ptxopt_add_layer(CApi SHARED SOURCES CApi.cpp USES Driver)

# Hosts often hold another LLVM or C++ library, so ours stay inside.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ptxoptCApi PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
target_include_directories(ptxoptCApi
  PRIVATE ${PROJECT_BINARY_DIR}/include/ptxopt
  PUBLIC ${PROJECT_BINARY_DIR}/include)
set_target_properties(ptxoptCApi PROPERTIES
  OUTPUT_NAME ptxopt
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})

configure_file(ptxopt.h ${PROJECT_BINARY_DIR}/include/ptxopt/ptxopt.h COPYONLY)
install(FILES ptxopt.h DESTINATION include/ptxopt)
ptxopt_install_binary(ptxoptCApi lib)
