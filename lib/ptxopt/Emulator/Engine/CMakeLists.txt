ptxopt_add_layer(EmulatorEngine
  SOURCES
    Decoder.cpp
    DeviceMemory.cpp
    Instructions/Asynchronous.cpp
    Instructions/Atomics.cpp
    Instructions/Bits.cpp
    Instructions/Collectives.cpp
    Instructions/Control.cpp
    Instructions/Convert.cpp
    Instructions/Dispatch.cpp
    Instructions/Float.cpp
    Instructions/Integer.cpp
    Instructions/Memory.cpp
    Instructions/Moves.cpp
    Instructions/SystemCalls.cpp
    Machine.cpp
    Occupancy.cpp
    Operands.cpp
    Program.cpp
    Reports.cpp
    Warp.cpp
  USES Analysis)

# ptxopt-run checks that the processor has these instructions.
target_compile_options(ptxoptEmulatorEngine PUBLIC -march=x86-64-v3)
# A row is read as any type. Results must be rounded as written, and lane loops vectorized.
target_compile_options(ptxoptEmulatorEngine PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize
  -mtune=skylake)
