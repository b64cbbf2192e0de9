set(other_calls "")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS OtherCalls.txt)
file(STRINGS OtherCalls.txt lines REGEX "^[^#]")
string(REPLACE " " ";" names "${lines}")
foreach(name IN LISTS names)
  if(name MATCHES "^(.*)=(.*)$")
    string(APPEND other_calls "SAME_CALL(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})\n")
  elseif(name MATCHES "^(.*)_pt(ds|sz)$")
    string(APPEND other_calls "SAME_CALL(${name}, ${CMAKE_MATCH_1})\n")
  else()
    string(APPEND other_calls "MISSING_CALL(${name})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT OtherCalls.inc CONTENT "${other_calls}")

ptxopt_add_layer(EmulatorApi SHARED
  SOURCES
    Attributes.cpp
    Device.cpp
    Driver.cpp
    Errors.cpp
    Graphs.cpp
    HostAddress.cpp
    Image.cpp
    Libraries.cpp
    MachineCode.cpp
    Memory.cpp
    OtherCalls.cpp
    Runtime.cpp
    Shared.cpp
    Streams.cpp
  USES Driver EmulatorEngine Linker)

set(directory lib/ptxopt/emulator)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(ptxoptEmulatorApi PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(ptxoptEmulatorApi PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-z,defs)
# The program may bring an older C++ library, which also matters in a build with sanitizers.
target_link_options(ptxoptEmulatorApi PRIVATE -static-libstdc++)
set_target_properties(ptxoptEmulatorApi PROPERTIES
  OUTPUT_NAME ptxopt-emulator
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
  LINK_DEPENDS ${exports})
ptxopt_install_binary(ptxoptEmulatorApi ${directory})


add_custom_target(ptxopt-stand-ins)
function(ptxopt_add_stand_in name soname)
  set(target ptxopt-${name})
  set(versions ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${versions} CONTENT "${soname} { global: cu*; __cu*; local: *; };\n")
  add_library(${target} SHARED StandIn.c)
  target_compile_definitions(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE
    LINKER:-soname,${soname} LINKER:--version-script=${versions} LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ptxoptEmulatorApi)
  set_target_properties(${target} PROPERTIES
    NO_SONAME ON LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
  ptxopt_install_binary(${target} ${directory})
  add_dependencies(ptxopt-stand-ins ${target})
endfunction()

# The driver is found on the search path, and so is loaded only when a program would load it.
ptxopt_add_stand_in(cuda libcuda.so.1)
set_target_properties(ptxopt-cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
file(CREATE_LINK libcuda.so.1 ${PROJECT_BINARY_DIR}/${directory}/libcuda.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/${directory}/libcuda.so DESTINATION ${directory})

# A program's RPATH may lead to the real runtime, so ptxopt-run preloads these. The loader then looks
# for no other library of the same soname.
ptxopt_add_stand_in(cudart12 libcudart.so.12 PTXOPT_RUNTIME_VERSION=12090)
ptxopt_add_stand_in(cudart13 libcudart.so.13 PTXOPT_RUNTIME_VERSION=13000)
