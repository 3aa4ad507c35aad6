#include "fuzz/reference/syntax.h"

#include <stdlib.h>
#include <string.h>

const struct data_type *number_type(enum element element, unsigned lanes) {
    static struct data_type types[ELEMENT_COUNT][17];
    struct data_type *type = &types[element][lanes];
    if (!type->size) {
        size_t size = element_size(element) * (lanes == 3 ? 4 : lanes);
        *type = (struct data_type){NUMBER_TYPE, element, lanes, size, size};
    }
    return type;
}

const struct data_type *read_number_type(const char *name, const char **rest) {
    for (enum element element = CHAR; element < ELEMENT_COUNT; element++) {
        size_t length = strlen(element_names[element]);
        if (strncmp(name, element_names[element], length)) continue;
        size_t lanes = strtoul(name + length, (char **)rest, 10);
        return lanes <= 16 ? number_type(element, max_size(lanes, 1)) : NULL;
    }
    return NULL;
}

const struct data_type *pointer_to(const struct data_type *target) {
    return NEW(struct data_type, POINTER_TYPE, ULONG, 1, sizeof(void *), sizeof(void *), target);
}
