# Writes a tool's man page. Arguments: TOOL (the program), VERSION, OTHERS, AWK and OUTPUT.

get_filename_component(name ${TOOL} NAME)
execute_process(COMMAND ${TOOL} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
if(help MATCHES "\n  --list-passes")
  execute_process(COMMAND ${TOOL} --list-passes OUTPUT_VARIABLE passes COMMAND_ERROR_IS_FATAL ANY)
  string(APPEND help "PASSES:\n${passes}")
endif()
file(WRITE ${OUTPUT} "${help}")
execute_process(
  COMMAND ${AWK} -v tool=${name} -v version=${VERSION} -v "others=${OTHERS}"
          -f ${CMAKE_CURRENT_LIST_DIR}/HelpToMan.awk ${OUTPUT}
  OUTPUT_VARIABLE page COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${OUTPUT} "${page}")
