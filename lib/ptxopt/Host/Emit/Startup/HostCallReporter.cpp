// Start-up code: if the host crashes because it reads a vtable that only the device has, says so.
//
// It is there only if the link has found a class to which that may happen. The program ends by the
// same signal as it would without it.

#include <signal.h>

#pragma GCC visibility push(hidden)

namespace __ptxopt_library {

struct DeviceClass {
  const char *name;
  Word unit, place, size;
};

/// ptxopt writes this. It ends with a null name.
extern const DeviceClass deviceClasses[];

/// The nearest below the address, since the host may give a class more slots than the device.
static const DeviceClass *findClass(Word address) {
  constexpr Word moreSlots = 256;
  const DeviceClass *nearest = nullptr;
  Word least = ~Word(0);
  for (const DeviceClass *each = deviceClasses; each->name; ++each) {
    auto *places = static_cast<Word *>(calloc(each->place + 1, sizeof(Word)));
    Word distance = places && readPlaces(each->unit, places, each->place + 1)
                        ? address - places[each->place]
                        : least;
    free(places);
    if (distance < least && distance < each->size + moreSlots) {
      least = distance;
      nearest = each;
    }
  }
  return nearest;
}

static void onFault(int number, siginfo_t *fault, void *) {
  constexpr Word lowestOnDevice = Word(1) << 32;
  // A crash of another kind may have left a lock held, which must not turn it into a hang.
  alarm(10);
  Word address = Word(fault->si_addr);
  if (const DeviceClass *found =
          fault->si_code > 0 && address >= lowestOnDevice ? findClass(address) : nullptr)
    dprintf(
        STDERR_FILENO,
        "ptxopt: the host makes a virtual call on a '%s' that a kernel built, whose vtable only "
        "the device has; define that class outside any function, with a public constructor, no "
        "lambda in it and the same virtual functions for both sides, or build the object on the "
        "host\n",
        found->name);
  raise(number);
}

static __attribute__((constructor(101))) void watchForHostCalls() {
  struct sigaction action = {};
  if (sigaction(SIGSEGV, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
    return;
  action.sa_sigaction = onFault;
  action.sa_flags = int(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGSEGV, &action, nullptr);
}

} // namespace __ptxopt_library

#pragma GCC visibility pop
