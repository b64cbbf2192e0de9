# The emulator and the loader then need AddressSanitizer's library ahead of all others.
if(PTXOPT_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE PTXOPT_ASAN_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

add_subdirectory(ptxopt)
add_subdirectory(ptxopt-objdump)
add_subdirectory(ptxopt-nvcc)
add_subdirectory(ptxopt-ptxas)
add_subdirectory(ptxopt-launch)
add_subdirectory(ptxopt-link)
add_subdirectory(ptxopt-run)

get_property(tools GLOBAL PROPERTY PTXOPT_TOOLS)
find_program(PTXOPT_AWK awk REQUIRED)
list(JOIN tools " " others)
foreach(tool IN LISTS tools)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${tool}.1)
  set(script ${PROJECT_SOURCE_DIR}/cmake/MakeManPage.cmake)
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -DTOOL=$<TARGET_FILE:${tool}> -DVERSION=${PROJECT_VERSION}
            -DOTHERS=${others} -DAWK=${PTXOPT_AWK} -DOUTPUT=${page} -P ${script}
    DEPENDS ${tool} ${script} ${PROJECT_SOURCE_DIR}/cmake/HelpToMan.awk
    VERBATIM)
  list(APPEND pages ${page})
endforeach()
add_custom_target(ptxopt-man ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION share/man/man1)

# bash-completion looks for a file with the command's name.
foreach(tool ptxopt ptxopt-objdump ptxopt-nvcc ptxopt-ptxas ptxopt-run ptxopt-link)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${tool})
endforeach()
