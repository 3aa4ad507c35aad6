// For tests that make files and folders of their own.
#pragma once

#include "support/support.h"

#include <ftw.h>
#include <stdio.h>

static inline void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static inline int remove_visited(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

// Removes a folder and all that it holds, if it exists.
static inline void remove_tree(const char *path) { nftw(path, remove_visited, 8, FTW_DEPTH | FTW_PHYS); }
