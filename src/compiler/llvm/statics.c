// Keeps LLVM's static objects alive to the end of the process.
//
// One thread may call exit while another compiles, and an application may build a program from an exit handler. Waiting
// for the compiler in a handler of our own would cover neither: LLVM creates many statics on first use, and those are
// destroyed first. So within this library, registering a C++ destructor does nothing, and neither does
// atexit, which is built on the same function.

#define PRIVATE __attribute__((visibility("hidden")))

PRIVATE int register_destructor(void (*destructor)(void *), void *object, void *library) __asm__("__cxa_atexit");

int register_destructor(void (*destructor)(void *), void *object, void *library) {
    (void)destructor, (void)object, (void)library;
    return 0;
}
