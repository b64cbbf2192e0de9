# Functions that declare the project's layers, tools and unit tests.

function(ptxopt_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${PTXOPT_WERROR}>:-Werror>)
endfunction()

# Installs a program or a shared library that needs nothing but the C library.
function(ptxopt_install_binary target directory)
  install(TARGETS ${target} DESTINATION ${directory})
  if(PTXOPT_SANITIZE)
    return()
  endif()
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  # conda's compilers add an RPATH to their environment, of which CMake knows nothing.
  if(NOT CMAKE_INSTALL_RPATH)
    install(CODE "file(RPATH_REMOVE FILE
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${directory}/$<TARGET_FILE_NAME:${target}>\")")
  endif()
endfunction()

# ptxopt_add_layer(<Name> [SHARED] SOURCES <file>... [USES <Layer>...] [LINKS <library>...])
function(ptxopt_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED" "" "SOURCES;USES;LINKS")
  list(TRANSFORM arg_USES PREPEND ptxopt)
  if(arg_SHARED)
    add_library(ptxopt${name} SHARED ${arg_SOURCES})
    target_link_libraries(ptxopt${name} PRIVATE ${arg_USES} ${arg_LINKS})
  else()
    add_library(ptxopt${name} STATIC ${arg_SOURCES})
    target_link_libraries(ptxopt${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  endif()
  target_include_directories(ptxopt${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
  target_compile_options(ptxopt${name} PRIVATE
    -ffunction-sections -fdata-sections -fno-semantic-interposition)
  if(PTXOPT_LIBFUZZER)
    target_compile_options(ptxopt${name} PRIVATE -fsanitize-coverage=trace-pc,trace-cmp)
  endif()
  # This saves a third of a build from nothing. The usual build serves clang-tidy and ccache too.
  list(LENGTH arg_SOURCES count)
  if((PTXOPT_SANITIZE OR NOT PROJECT_IS_TOP_LEVEL) AND count GREATER 6)
    set(headers map set llvm/ADT/DenseSet.h llvm/ADT/MapVector.h llvm/ADT/SetVector.h
      llvm/ADT/StringExtras.h llvm/ADT/StringSet.h llvm/Support/FileSystem.h
      llvm/Support/FormatVariadic.h llvm/Support/MemoryBuffer.h)
    list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(ptxopt${name} PRIVATE ${headers})
  endif()
  ptxopt_set_warnings(ptxopt${name})
endfunction()

# ptxopt_add_tool(<name> [LOADS_PLUGINS] SOURCES <file>... USES <Layer>...)
function(ptxopt_add_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LOADS_PLUGINS" "" "SOURCES;USES")
  list(TRANSFORM arg_USES PREPEND ptxopt)
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  if(arg_LOADS_PLUGINS)
    target_link_options(${name} PRIVATE
      LINKER:--dynamic-list=${PROJECT_SOURCE_DIR}/cmake/PluginSymbols.list)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  ptxopt_set_warnings(${name})
  ptxopt_install_binary(${name} bin)
  set_property(GLOBAL APPEND PROPERTY PTXOPT_TOOLS ${name})
endfunction()

# ptxopt_add_unittest(<Name> SOURCES <file>... USES <Layer>...)
# lit runs every executable that this makes.
function(ptxopt_add_unittest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  list(TRANSFORM arg_USES PREPEND ptxopt)
  add_executable(${name}Tests ${arg_SOURCES})
  target_link_libraries(${name}Tests PRIVATE ${arg_USES} GTest::gtest_main)
  target_compile_options(${name}Tests PRIVATE -O0)
  ptxopt_set_warnings(${name}Tests)
endfunction()
