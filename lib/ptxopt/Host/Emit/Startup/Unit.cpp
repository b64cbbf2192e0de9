// Start-up code: lets a unit register its kernels and variables with a joint module, if the link
// built one for it. It lies between the unit's fat binary and the code of nvcc's that registers it,
// whose macros it replaces.
//
// ptxopt defines these ahead of it:
//
//   __PTXOPT_ID               the unit's id, as a string
//   __PTXOPT_REGISTER         the name by which the link's code calls the unit
//   __PTXOPT_IS_RELOCATABLE   whether it is compiled with -rdc
//   __PTXOPT_NEEDS_LINK       whether its own code must never run

extern "C" {
__attribute__((weak, visibility("hidden"))) int __ptxopt_join(const char *);
__attribute__((weak, visibility("hidden"))) const char *__ptxopt_joint_name(const char *,
                                                                            const char *);
/// Its name is the message that the linker shows.
__attribute__((visibility("hidden"))) void
__ptxopt_portable_calls_needs_ptxopt_nvcc_or_ptxopt_launch_to_do_this_link();
__attribute__((visibility("hidden"))) void __PTXOPT_REGISTER(void **);
}

static void __nv_cudaEntityRegisterCallback(void **);
static bool __ptxopt_is_joint;

void __PTXOPT_REGISTER(void **module) {
  __ptxopt_is_joint = true;
  __nv_cudaEntityRegisterCallback(module);
}

static __attribute__((unused)) void __ptxopt_start() {
#if __PTXOPT_NEEDS_LINK
  __ptxopt_portable_calls_needs_ptxopt_nvcc_or_ptxopt_launch_to_do_this_link();
#endif
  if (__ptxopt_join && __ptxopt_join(__PTXOPT_ID))
    return;
#if __PTXOPT_IS_RELOCATABLE
  ____cudaRegisterLinkedBinary(__nv_cudaEntityRegisterCallback);
#else
  __cudaRegisterBinary(__nv_cudaEntityRegisterCallback);
#endif
}

static __attribute__((unused)) char *__ptxopt_name(const char *name) {
  return (char *)(__ptxopt_is_joint ? __ptxopt_joint_name(__PTXOPT_ID, name) : name);
}

#if __PTXOPT_IS_RELOCATABLE
#undef ____cudaRegisterLinkedBinary
#define ____cudaRegisterLinkedBinary(callback) __ptxopt_start()
#else
#undef __cudaRegisterBinary
#define __cudaRegisterBinary(callback) __ptxopt_start()
#endif

#define __cudaRegisterFunction(module, host, a, b, ...)                                            \
  __cudaRegisterFunction(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
#define __cudaRegisterVar(module, host, a, b, ...)                                                 \
  __cudaRegisterVar(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
#define __cudaRegisterManagedVar(module, host, a, b, ...)                                          \
  __cudaRegisterManagedVar(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
