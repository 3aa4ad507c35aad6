// write_binaries FOLDER SOURCE...: the seeds of fuzz_binary, from the sources that compile without options.
#include "fuzzer.h"

#include <string.h>

static struct source read_source(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    EXPECT(file);
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    fclose(file);
    EXPECT(length > 0);
    return (struct source){text, length};
}

static void write_binary(const struct module *module, const char *folder, const char *name) {
    struct blob binary;
    struct text path = {0};
    EXPECT(module_write(module, &binary) == CL_SUCCESS);
    text_printf(&path, "%s/%s.bin", folder, name);
    FILE *file = fopen(text_string(&path), "w");
    EXPECT(file);
    EXPECT(fwrite(binary.data, binary.size, 1, file) == 1);
    fclose(file);
    text_free(&path);
    free(binary.data);
}

int main(int count, char **arguments) {
    int written = 0;
    for (int i = 2; i < count; i++) {
        struct source source = read_source(arguments[i]);
        struct text log = {0};
        struct module *module;
        enum module_kind kind = i % 3 ? MODULE_EXECUTABLE : MODULE_OBJECT;
        if (module_compile(&TARGETS[i % COUNT_OF(TARGETS)], &source, NULL, kind, &log, &module) == CL_SUCCESS) {
            write_binary(module, arguments[1], basename(arguments[i]));
            module_free(module);
            written++;
        }
        text_free(&log);
        free((char *)source.text);
    }
    return !written;
}
