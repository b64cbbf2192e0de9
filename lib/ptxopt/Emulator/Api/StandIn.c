/* Gives the emulator the name, and the symbol version, of one of CUDA's libraries. */

#ifdef PTXOPT_RUNTIME_VERSION
int cudaRuntimeGetVersion(int *version) {
  if (!version)
    return 1;
  *version = PTXOPT_RUNTIME_VERSION;
  return 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __cudaNoteRuntimeVersion(int version);

void __cudaRegisterFatBinaryEnd(void *library) {
  (void)library;
  __cudaNoteRuntimeVersion(PTXOPT_RUNTIME_VERSION);
}
/* NOLINTEND(bugprone-reserved-identifier) */
#else
typedef int NothingElse;
#endif
