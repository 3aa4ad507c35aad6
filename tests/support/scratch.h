// For tests that make folders of their own.
#pragma once

#include <ftw.h>
#include <stdio.h>

static inline int remove_visited(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

// Removes a folder and all that it holds, if it exists.
static inline void remove_tree(const char *path) { nftw(path, remove_visited, 8, FTW_DEPTH | FTW_PHYS); }
