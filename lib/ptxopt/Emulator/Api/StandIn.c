/* Gives the emulator the name, and the symbol version, of one of CUDA's libraries. */

#ifdef PTXOPT_RUNTIME_VERSION
int cudaRuntimeGetVersion(int *version) {
  if (!version)
    return 1;
  *version = PTXOPT_RUNTIME_VERSION;
  return 0;
}
#else
typedef int NothingElse;
#endif
