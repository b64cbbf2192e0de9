ptxopt_add_layer(Host
  SOURCES
    Emit/HostSource.cpp
    Emit/Patching.cpp
    Emit/Registration.cpp
    Emit/StackLimit.cpp
    Hazards/Declarations.cpp
    Hazards/HostCalls.cpp
    Hazards/HostKernels.cpp
    Hazards/HostPointers.cpp
    Hazards/Layouts.cpp
    Hazards/SlicedCopies.cpp
    Match/DeviceFunctions.cpp
    Match/EntityKeys.cpp
    Match/HostFacts.cpp
    Match/LambdaHolders.cpp
    Match/RequestedSymbols.cpp
    Match/TypeInformation.cpp
    Match/VtableLayouts.cpp
    Match/WantedFunctions.cpp
    Source/CapturingLambdas.cpp
    Source/Definitions.cpp
    Source/DeviceClasses.cpp
    Source/DeviceSurface.cpp
    Source/HostRequests.cpp
    Source/Instances.cpp
    Source/Labels.cpp
    Source/LaunchStubs.cpp
    Source/LoweredCode.cpp
    Source/MathFunctions.cpp
    Source/SlotProbes.cpp
    Source/SourceEdits.cpp
    Source/SourceTokens.cpp
    Source/TypeOperators.cpp
    Source/VirtualCalls.cpp
  USES Analysis Binary)

# The start-up code is embedded as text. It is also compiled here, to be checked.
add_library(ptxopt-startup-check OBJECT)
foreach(name FaultReporter HostCallReporter Joiner Library ManagedHeap OtherFiles Patcher
    StackLimit Unit Wrappers)
  target_sources(ptxopt-startup-check PRIVATE Emit/Startup/${name}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Emit/Startup/${name}.cpp)
  file(READ Emit/Startup/${name}.cpp ${name})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Emit/Startup/LibraryInterface.h)
file(READ Emit/Startup/LibraryInterface.h LibraryInterface)
configure_file(Emit/StartupSources.h.in StartupSources.h @ONLY)
target_include_directories(ptxoptHost PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(ptxopt-startup-check PROPERTIES CXX_STANDARD 98)
set_source_files_properties(Emit/Startup/FaultReporter.cpp Emit/Startup/ManagedHeap.cpp
  Emit/Startup/StackLimit.cpp PROPERTIES
  COMPILE_OPTIONS "-std=c++17;-fexceptions")
set_source_files_properties(Emit/Startup/Unit.cpp PROPERTIES
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/Emit/Startup/Surroundings.h")
# Each of these follows the one before it.
set(before -std=c++17)
foreach(file LibraryInterface.h Patcher.cpp Joiner.cpp OtherFiles.cpp Library.cpp Wrappers.cpp
    HostCallReporter.cpp)
  if(NOT file MATCHES "Interface|Patcher|Joiner")
    set_source_files_properties(Emit/Startup/${file} PROPERTIES COMPILE_OPTIONS "${before}")
  endif()
  list(APPEND before -include ${CMAKE_CURRENT_SOURCE_DIR}/Emit/Startup/${file})
endforeach()
ptxopt_set_warnings(ptxopt-startup-check)
