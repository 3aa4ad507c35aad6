// Finds two pieces of work that touch the same bytes, one of them writing, with nothing to order them. It does so
// whichever way round they happened to run.
#include "cuda/double/double.h"

enum { REMEMBERED = 128 };

static struct touch {
    uintptr_t start, end;
    bool writes;
    struct point by;
} recent[REMEMBERED];

void note_access(const struct work *work, const void *address, size_t size, bool writes) {
    static size_t count;
    struct touch touch = {(uintptr_t)address, (uintptr_t)address + size, writes, work->point};
    for (const struct touch *earlier = recent; earlier < recent + REMEMBERED; earlier++) {
        if (earlier->start >= touch.end || touch.start >= earlier->end || !(writes || earlier->writes)) continue;
        expect(includes(&work->past, earlier->by), "%zu bytes at %p are %s with no wait for the work that %s them",
               size, address, writes ? "written" : "read", earlier->writes ? "wrote" : "read");
    }
    recent[count++ % REMEMBERED] = touch;
}
