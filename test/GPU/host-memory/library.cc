// It is linked with a C++ library of its own, whose `operator delete` calls `free`.

extern "C" int *makeInLibrary() { return new int(7); }
extern "C" void deleteInLibrary(const int *number) { delete number; }
