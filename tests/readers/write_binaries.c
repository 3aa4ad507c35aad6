// write_binaries FOLDER SOURCE...: the seeds of fuzz_binary, from the sources that compile without options.
#include "compiler/binary.h"
#include "compiler/serialise.h"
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

static void add_record(struct products *products, const struct text *record) {
    EXPECT(products_add(products, (struct product){.record = {record->data, record->length}}) == CL_SUCCESS);
}

// The executable, and the code of its first kernel.
static struct products make_products(const struct target *target, const struct module *module) {
    struct products products = {0};
    struct text log = {0}, records[2] = {0};
    struct executable *executable;
    struct kernel_code code;
    EXPECT(executable_create(target, module, &log, &executable) == CL_SUCCESS);
    EXPECT(executable_generate(executable, 0, &(struct launch_facts){0}, &log, &code) == CL_SUCCESS);
    EXPECT(executable_save(executable, &records[0]));
    kernel_code_save(&code, &records[1]);
    for (size_t i = 0; i < COUNT_OF(records); i++) add_record(&products, &records[i]);
    kernel_code_free(&code);
    executable_free(executable);
    text_free(&log);
    return products;
}

static void write_binary(const struct target *target, const struct module *module, const char *folder,
                         const char *name) {
    struct blob binary;
    struct text path = {0};
    struct products products = {0};
    if (module_kind(module) == MODULE_EXECUTABLE) products = make_products(target, module);
    EXPECT(binary_write(target, module, &products, &binary) == CL_SUCCESS);
    products_free(&products);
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
        const struct target *target = &TARGETS[i % COUNT_OF(TARGETS)];
        if (module_compile(target, &source, NULL, kind, &log, &module) == CL_SUCCESS) {
            write_binary(target, module, arguments[1], basename(arguments[i]));
            module_free(module);
            written++;
        }
        text_free(&log);
        free((char *)source.text);
    }
    return !written;
}
