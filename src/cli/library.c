// Finds and opens the driver that belongs to this program.
#include "api/ext/tools.h"
#include "cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

const char *library_path(void) {
    static const char *const FOLDERS[] = {".", "../lib"}; // in a build, and installed
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) stop(STATUS_FAILED, "cannot tell where this program is: %s", strerror(errno));
    const char *home = dirname(program);
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        const char *path = realpath(format_string("%s/%s/libweft.so", home, FOLDERS[i]), NULL);
        if (path) return path;
    }
    stop(STATUS_FAILED, "libweft.so is neither in %s nor in %s/../lib", home, home);
}

void *library_function(const char *name) {
    static void *library;
    if (!library) library = dlopen(library_path(), RTLD_NOW | RTLD_LOCAL);
    if (!library) stop(STATUS_FAILED, "%s", dlerror());
    typeof(&clGetExtensionFunctionAddress) find_private = dlsym(library, "clGetExtensionFunctionAddress");
    void *function = dlsym(library, name);
    if (!function && find_private) function = find_private(name);
    if (!function) stop(STATUS_FAILED, "%s lacks %s: it is of another version", library_path(), name);
    return function;
}

void require_success(cl_int status) {
    if (status != CL_SUCCESS) stop(STATUS_FAILED, "%s", CALL(weft_reason));
}
