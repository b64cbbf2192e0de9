# PTXOPT_SANITIZE builds the C++ code with ASan, UBSan and assertions. PTXOPT_LIBFUZZER also makes
# it report coverage. The runtime library is C, and stays plain: tests link it with nvcc.

option(PTXOPT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(PTXOPT_LIBFUZZER "" CACHE FILEPATH "libclang_rt.fuzzer, to build the fuzzers with (needs GCC)")

if(PTXOPT_SANITIZE)
  # LLVM's allocator poisons its slabs if it sees __SANITIZE_ADDRESS__, but the part of it that is
  # in the prebuilt library never lifts the poison.
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=address,undefined -fno-sanitize=vptr"
    " -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -U__SANITIZE_ADDRESS__")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
endif()
