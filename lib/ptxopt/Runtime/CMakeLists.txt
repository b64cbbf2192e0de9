# Users link this with compilers of their own, so it is C and needs only the C library.
add_library(ptxopt-runtime STATIC
  CopyCode.c
  CudaDriver.c
  Failure.c
  Functions.c
  HostMappings.c
  LoadedFiles.c
  Names.c
  Symbols.c
  Where.c)
target_compile_definitions(ptxopt-runtime PRIVATE _GNU_SOURCE)
target_include_directories(ptxopt-runtime
  PRIVATE ${PROJECT_SOURCE_DIR}/lib
  INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
            $<INSTALL_INTERFACE:include>)
target_link_libraries(ptxopt-runtime PRIVATE ${CMAKE_DL_LIBS} pthread)
set_target_properties(ptxopt-runtime PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
ptxopt_set_warnings(ptxopt-runtime)

set(headers fnaddr.h runtime.h runtime.hpp unit.h)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/ptxopt/${header} COPYONLY)
endforeach()
install(FILES ${headers} DESTINATION include/ptxopt)
install(TARGETS ptxopt-runtime ARCHIVE DESTINATION lib)

# A folder with nothing else in it, which ptxopt-nvcc puts on the include path.
set(apart ${PROJECT_BINARY_DIR}/lib/ptxopt/runtime)
file(MAKE_DIRECTORY ${apart}/include)
file(CREATE_LINK ../../../../include/ptxopt ${apart}/include/ptxopt SYMBOLIC)
install(DIRECTORY ${apart} DESTINATION lib/ptxopt)
