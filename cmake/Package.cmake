# What users get beside the tools: the CMake package, the docs, the headers for plugins, and the
# archives that CPack makes of an installation. The build tree has the same layout.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/ptxopt)
foreach(file everywhere.cmake passes.cmake ptxopt-config.cmake)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/package/${file} ${package}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${package}/ptxopt-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${package} DESTINATION lib/cmake)
install(FILES ${PROJECT_BINARY_DIR}/include/ptxopt/version.h DESTINATION include/ptxopt)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/doc)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/doc/ptxopt SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/ptxopt USE_SOURCE_PERMISSIONS)

# The notices of the libraries that the tools link. ./dev copies them out of their packages.
find_path(PTXOPT_NOTICES_DIR llvmdev PATH_SUFFIXES share/notices NO_CMAKE_SYSTEM_PATH
  DOC "Holds a folder with the licence of each library that is linked in")
if(PTXOPT_NOTICES_DIR)
  install(DIRECTORY ${PTXOPT_NOTICES_DIR}/ DESTINATION share/doc/ptxopt-notices)
elseif(PROJECT_IS_TOP_LEVEL)
  install(CODE "message(WARNING \"The notices of LLVM, ANTLR and the other libraries in the tools are \"
    \"missing. Set PTXOPT_NOTICES_DIR before you pass this installation on.\")")
endif()

# The headers for pass plugins. LLVM's come along, since no other version would do.
set(plugin_include lib/ptxopt/plugin/include)
function(ptxopt_offer_to_plugins root)
  foreach(directory IN LISTS ARGN)
    cmake_path(GET directory PARENT_PATH parent)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${plugin_include}/${parent})
    file(CREATE_LINK ${root}/${directory} ${PROJECT_BINARY_DIR}/${plugin_include}/${directory} SYMBOLIC)
    install(DIRECTORY ${root}/${directory}/ DESTINATION ${plugin_include}/${directory}
      FILES_MATCHING REGEX "\\.(h|def|inc|TXT)$")
  endforeach()
endfunction()
ptxopt_offer_to_plugins(${PROJECT_SOURCE_DIR}/lib
  ptxopt/Support ptxopt/ISA ptxopt/IR ptxopt/Pass ptxopt/Analysis ptxopt/Transforms/Utils)
ptxopt_offer_to_plugins(${LLVM_INCLUDE_DIR} llvm/ADT llvm/Config llvm/Support llvm-c)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The ptxopt developers")
  set(CPACK_PACKAGE_DESCRIPTION
    "Makes function pointers and virtual calls on the GPU work, at the speed of direct calls.")
  set(CPACK_PACKAGE_FILE_NAME ptxopt-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
  endif()
  # The C library that the tools are linked with is the oldest that they run on.
  file(WRITE ${PROJECT_BINARY_DIR}/libc.c "#include <features.h>
__GLIBC__ __GLIBC_MINOR__
")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -E -P ${PROJECT_BINARY_DIR}/libc.c OUTPUT_VARIABLE libc)
  if(libc MATCHES "([0-9]+) ([0-9]+)
$")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})")
  endif()
  include(CPack)
else()
  # Under FetchContent or add_subdirectory, the package's names stand for this build's targets.
  add_library(ptxopt::runtime ALIAS ptxopt-runtime)
  add_library(ptxopt::api ALIAS ptxoptCApi)
  get_property(tools GLOBAL PROPERTY PTXOPT_TOOLS)
  foreach(tool IN LISTS tools)
    string(REPLACE "ptxopt-" "" name ${tool})
    add_executable(ptxopt::${name} ALIAS ${tool})
  endforeach()
  set_property(GLOBAL PROPERTY _PTXOPT_SOURCE_DIR ${PROJECT_SOURCE_DIR})
  include(${package}/ptxopt-config.cmake)
endif()
