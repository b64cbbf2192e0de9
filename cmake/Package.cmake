# Puts the CMake package into the build tree, and installs it.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/ptxopt)
configure_file(${CMAKE_CURRENT_LIST_DIR}/package/ptxopt-config.cmake
  ${package}/ptxopt-config.cmake COPYONLY)
write_basic_package_version_file(${package}/ptxopt-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${package} DESTINATION lib/cmake)
