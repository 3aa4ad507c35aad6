// LLVM's lists of a processor's features, such as "+avx2,-avx512f,+fma".
#pragma once

#include "base/common.h"

#include <string.h>

// The rest of a list after its first feature.
static inline const char *next_cpu_feature(const char *list) {
    list += strcspn(list, ",");
    return *list ? list + 1 : list;
}

// `feature` has its sign, and may be the first of another list.
static inline bool has_cpu_feature(const char *list, const char *feature) {
    size_t length = strcspn(feature, ",");
    for (; *list; list = next_cpu_feature(list))
        if (strcspn(list, ",") == length && !strncmp(list, feature, length)) return true;
    return false;
}
