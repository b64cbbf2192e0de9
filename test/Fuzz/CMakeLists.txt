# Each target gives a program that replays inputs and, with PTXOPT_LIBFUZZER, a fuzzer.

function(add_fuzz_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ptxoptSupport ${arg_LINKS})
  ptxopt_set_warnings(${name})
endfunction()

function(add_fuzz_program name)
  add_executable(ptxopt-${name})
  target_link_libraries(ptxopt-${name} PRIVATE ${ARGN})
  set_target_properties(ptxopt-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()

function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;MUTATOR" "LINKS")
  add_fuzz_part(fuzz-${name} SOURCES ${arg_SOURCE} LINKS ${arg_LINKS})
  add_fuzz_program(replay-${name} fuzz-${name} fuzz-replay ${arg_LINKS})
  if(PTXOPT_LIBFUZZER)
    add_fuzz_program(fuzz-${name} fuzz-${name} fuzz-libfuzzer ${arg_MUTATOR} ${arg_LINKS}
      ${PTXOPT_LIBFUZZER})
    target_link_options(ptxopt-fuzz-${name} PRIVATE LINKER:--wrap=__sanitizer_cov_trace_pc)
  endif()
endfunction()

add_fuzz_part(fuzz-replay SOURCES Replay.cpp)
add_fuzz_part(fuzz-libfuzzer SOURCES LibFuzzer.cpp)
add_fuzz_part(fuzz-mutate-ptx SOURCES MutatePtx.cpp)
add_fuzz_part(fuzz-binary-checks SOURCES BinaryChecks.cpp LINKS ptxoptBinary)

add_fuzz_target(ptx SOURCE FuzzPtx.cpp MUTATOR fuzz-mutate-ptx LINKS ptxoptDriver ptxoptLinker)
add_fuzz_target(fatbin SOURCE FuzzFatbin.cpp LINKS fuzz-binary-checks)
add_fuzz_target(cubin SOURCE FuzzCubin.cpp LINKS fuzz-binary-checks)
add_fuzz_target(host-elf SOURCE FuzzHostElf.cpp LINKS fuzz-binary-checks)
