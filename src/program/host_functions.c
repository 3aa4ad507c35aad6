#include "program/host_functions.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct host_functions {
    void *tree; // of <search.h>, by name
};

struct registration {
    const char *name; // in the same allocation
    host_function *function;
};

static int compare(const void *a, const void *b) {
    return strcmp(((const struct registration *)a)->name, ((const struct registration *)b)->name);
}

// ---- Registering ----

static void free_functions(void *context, void *functions) {
    (void)context;
    tdestroy(((struct host_functions *)functions)->tree, free);
    free(functions);
}

// These two are called with the context's lock held.
static cl_int create_functions(cl_context context) {
    struct host_functions *functions = calloc(1, sizeof *functions);
    if (!functions) return OUT_OF_MEMORY();
    cl_int status = destructors_add(&context->destructors, free_functions, functions);
    if (status == CL_SUCCESS)
        context->host_functions = functions;
    else
        free(functions);
    return status;
}

static cl_int add(cl_context context, const char *name, host_function *function) {
    if (!context->host_functions) TRY(create_functions(context));
    struct registration *added = malloc(sizeof *added + strlen(name) + 1);
    if (!added) return OUT_OF_MEMORY();
    added->name = memcpy(added + 1, name, strlen(name) + 1);
    struct registration **node = tsearch(added, &context->host_functions->tree, compare);
    if (!node || *node != added) free(added);
    if (!node) return OUT_OF_MEMORY();
    (*node)->function = function;
    return CL_SUCCESS;
}

cl_int host_function_register(cl_context context, const char *name, host_function *function) {
    return WITH_LOCK(&context->lock, add(context, name, function));
}

// ---- Resolving ----

static host_function *find(cl_context context, const char *name) {
    pthread_mutex_lock(&context->lock);
    const struct host_functions *functions = context->host_functions;
    struct registration **node = functions ? tfind(&(struct registration){name}, &functions->tree, compare) : NULL;
    host_function *function = node ? (*node)->function : NULL;
    pthread_mutex_unlock(&context->lock);
    return function;
}

static cl_int check_import(cl_device_id device, const struct import *import, bool is_registered) {
    const char *position = import->position, *name = import->name;
    REQUIRE(is_registered, CL_BUILD_PROGRAM_FAILURE, "%serror: undefined function '%s'%s", position, name,
            device->info.runs_native_kernels ? ": no host function of that name is registered either" : "");
    REQUIRE(device->info.runs_native_kernels, CL_BUILD_PROGRAM_FAILURE,
            "%serror: host function '%s' cannot be called from %s: build this for the CPU alone", position, name,
            device->info.name);
    REQUIRE(!*import->obstacle, CL_BUILD_PROGRAM_FAILURE,
            "%serror: host function '%s' cannot be called: %s, and only scalars and pointers can be passed", position,
            name, import->obstacle);
    return CL_SUCCESS;
}

cl_int host_functions_resolve(cl_context context, cl_device_id device, const struct executable *executable,
                              struct text *log, host_function ***addresses) {
    if (!executable->import_count) return CL_SUCCESS;
    if (!(*addresses = calloc(executable->import_count, sizeof(host_function *)))) return OUT_OF_MEMORY();
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < executable->import_count; i++) {
        (*addresses)[i] = find(context, executable->imports[i].name);
        if (check_import(device, &executable->imports[i], (*addresses)[i]) == CL_SUCCESS) continue;
        text_printf(log, "%s\n", failure_reason());
        status = CL_BUILD_PROGRAM_FAILURE;
    }
    return status;
}
