#include "base/object.h"

#include "base/error.h"
#include "base/gate.h"

#include <stdlib.h>

void *retain(void *object) {
    struct object *header = object;
    if (header->destroy) atomic_fetch_add_explicit(&header->references, 1, memory_order_relaxed);
    return object;
}

void release(void *object) {
    struct object *header = object;
    if (!header || !header->destroy) return;
    if (atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) == 1) header->destroy(header);
}

bool retain_if_alive(void *object) {
    struct object *header = object;
    unsigned references = header->references;
    while (references && !atomic_compare_exchange_weak(&header->references, &references, references + 1)) continue;
    return references;
}

void retain_handle(void *object) {
    struct object *header = retain(object);
    if (header->destroy) atomic_fetch_add_explicit(&header->handles, 1, memory_order_relaxed);
}

bool release_handle(void *object) {
    struct object *header = object;
    if (!header->destroy) return true;
    unsigned handles = atomic_load_explicit(&header->handles, memory_order_relaxed);
    do {
        if (handles == 0) return false;
    } while (!atomic_compare_exchange_weak(&header->handles, &handles, handles - 1));
    release(object);
    return true;
}

struct destructor {
    struct destructor *next;
    destructor_function *function;
    void *data;
};

cl_int destructors_add(struct destructor *_Atomic *list, destructor_function *function, void *data) {
    struct destructor *destructor = malloc(sizeof *destructor);
    if (!destructor) return OUT_OF_MEMORY();
    *destructor = (struct destructor){.function = function, .data = data};
    // The list is read only once no reference is left, so the link may follow the exchange.
    destructor->next = atomic_exchange(list, destructor);
    return CL_SUCCESS;
}

void destructors_run(struct destructor *_Atomic *list, void *object) {
    struct destructor *destructor = atomic_exchange(list, NULL);
    if (!destructor) return;
    struct saved_reason reason;
    save_reason(&reason);
    while (destructor) {
        struct destructor *next = destructor->next;
        OUTSIDE_THE_GATE(destructor->function(object, destructor->data));
        free(destructor);
        destructor = next;
    }
    restore_reason(&reason);
}
