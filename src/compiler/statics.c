// Keeps LLVM's static objects alive to the end of the process.
//
// One thread may call exit while another compiles, and an application may build a program from an exit handler. Waiting
// for the compiler in a handler of our own would cover neither: LLVM creates many statics on first use, and those are
// destroyed first. So within this library, registering a C++ destructor does nothing.
#include <stdlib.h>

#define PRIVATE __attribute__((visibility("hidden")))

PRIVATE int register_destructor(void (*destructor)(void *), void *object, void *library) __asm__("__cxa_atexit");
PRIVATE int register_exit_handler(void (*handler)(void)) __asm__("atexit");

int register_destructor(void (*destructor)(void *), void *object, void *library) {
    (void)destructor, (void)object, (void)library;
    return 0;
}

static void call_handler(int status, void *handler) {
    (void)status;
    ((void (*)(void))handler)();
}

// The C library's atexit is linked statically and built on __cxa_atexit, so it needs another way to the real list.
int register_exit_handler(void (*handler)(void)) { return on_exit(call_handler, (void *)handler); }
