#include "compiler/lower/builtins/family.h"

static bool has(const struct signature *signature) {
    (void)signature;
    return false;
}

const struct family image_family = {has, NULL};
