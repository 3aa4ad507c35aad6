// Any bytes are either unpacked as a program binary or refused with a reason: as they are, and with a header that has
// been repaired to get them past the checksum. It stops short of LLVM's bitcode reader, which the checksum guards.
#include "compiler/binary.h"
#include "compiler/module.h"
#include "fuzzer.h"

#include <string.h>

static void expect_refusal(const struct target *target, const void *binary, size_t size) {
    struct module *module;
    clear_reason();
    EXPECT(module_read(target, binary, size, &module) == CL_INVALID_BINARY && *failure_reason());
}

// Written again it reads the same, but not once it is cut short or has a bit changed.
static void check_round_trip(const struct target *target, const struct module *module, size_t place) {
    struct blob binary;
    struct module again;
    EXPECT(module_write(module, &binary) == CL_SUCCESS);
    EXPECT(binary_unpack(target, binary.data, binary.size, &again) == CL_SUCCESS);
    EXPECT(again.kind == module->kind && again.bitcode.size == module->bitcode.size);
    EXPECT(!memcmp(again.bitcode.data, module->bitcode.data, again.bitcode.size));
    expect_refusal(target, binary.data, place % binary.size);
    ((uint8_t *)binary.data)[place / 8 % binary.size] ^= 1 << place % 8;
    expect_refusal(target, binary.data, binary.size);
    free(again.bitcode.data);
    free(binary.data);
}

static void unpack(const void *binary, size_t size, size_t place) {
    for (const struct target *target = TARGETS; target < TARGETS + COUNT_OF(TARGETS); target++) {
        struct module module;
        clear_reason();
        cl_int error = binary_unpack(target, binary, size, &module);
        EXPECT(!error || (error == CL_INVALID_BINARY && *failure_reason()));
        if (error) continue;
        EXPECT(module.kind <= MODULE_EXECUTABLE && module.architecture == target->architecture);
        check_round_trip(target, &module, place);
        free(module.bitcode.data);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unpack(data, size, size);
    if (size < sizeof(struct binary_header)) return 0;
    struct binary_header *repaired = memcpy(malloc(size), data, size);
    binary_seal(repaired, size);
    unpack(repaired, size, repaired->checksum);
    free(repaired);
    return 0;
}
