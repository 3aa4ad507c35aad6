// Checks the framing of a SPIR-V module, and lists its specialisation constants.
#include "base/error.h"
#include "compiler/spirv/words.h"

#include <stdlib.h>
#include <string.h>

#define MAX_MODULE_SIZE (256 * MIB)

enum { MAX_BOUND = 4194303 }; // the specification's universal limit

static cl_int check_header(const struct spirv *spirv) {
    REQUIRE(word_at(spirv, WORD_MAGIC) == SpvMagicNumber, CL_INVALID_VALUE,
            "this is not SPIR-V: it has no magic number");
    uint32_t version = word_at(spirv, WORD_VERSION), minor = version >> 8 & 0xFF;
    REQUIRE(version == (1 << 16 | minor << 8) && minor <= MAX_SPIRV_MINOR, CL_INVALID_VALUE,
            "the module is of SPIR-V %u.%u, and 1.0 to 1.%d are supported", version >> 16, minor, MAX_SPIRV_MINOR);
    REQUIRE(word_at(spirv, WORD_BOUND) <= MAX_BOUND, CL_INVALID_VALUE,
            "the SPIR-V module's bound on ids is above the limit of %d", MAX_BOUND);
    REQUIRE(!word_at(spirv, WORD_SCHEMA), CL_INVALID_VALUE, "the SPIR-V module has an unknown schema");
    return CL_SUCCESS;
}

static cl_int check_framing(const struct spirv *spirv) {
    bool has_model = false, is_in_function = false;
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at += length_at(spirv, at)) {
        REQUIRE(length_at(spirv, at), CL_INVALID_VALUE,
                "the SPIR-V module is corrupt: the instruction at word %zu has no length", at);
        REQUIRE(length_at(spirv, at) <= spirv->word_count - at, CL_INVALID_VALUE,
                "the SPIR-V module is truncated: the instruction at word %zu runs past its end", at);
        uint32_t opcode = opcode_at(spirv, at);
        has_model |= opcode == SpvOpMemoryModel;
        is_in_function = opcode == SpvOpFunction || (is_in_function && opcode != SpvOpFunctionEnd);
    }
    REQUIRE(has_model, CL_INVALID_VALUE, "the SPIR-V module is truncated or corrupt: it has no memory model");
    REQUIRE(!is_in_function, CL_INVALID_VALUE, "the SPIR-V module is truncated: it ends inside a function");
    return CL_SUCCESS;
}

// ---- Specialisation constants ----

// Zero, which is no id, if the instruction has no such operand.
static uint32_t operand(const struct spirv *spirv, size_t at, size_t index) {
    return index < length_at(spirv, at) ? word_at(spirv, at + index) : 0;
}

static uint32_t id_operand(const struct spirv *spirv, size_t at, size_t index) {
    uint32_t id = operand(spirv, at, index);
    return id < word_at(spirv, WORD_BOUND) ? id : 0;
}

static bool gives_constant_id(const struct spirv *spirv, size_t at) {
    return opcode_at(spirv, at) == SpvOpDecorate && operand(spirv, at, 2) == SpvDecorationSpecId;
}

// Notes the size of each scalar type and specialisation constant under its id.
static void find_sizes(const struct spirv *spirv, uint8_t *sizes) {
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at += length_at(spirv, at)) {
        uint32_t first = id_operand(spirv, at, 1);
        switch (opcode_at(spirv, at)) {
        case SpvOpTypeBool: sizes[first] = 1; break;
        case SpvOpTypeInt:
        case SpvOpTypeFloat: sizes[first] = min_size(operand(spirv, at, 2) / 8, sizeof(uint64_t)); break;
        case SpvOpSpecConstant:
        case SpvOpSpecConstantTrue:
        case SpvOpSpecConstantFalse: sizes[id_operand(spirv, at, 2)] = sizes[first]; break;
        }
    }
}

static int compare_constants(const void *a, const void *b) {
    uint32_t left = ((const struct specialisation *)a)->id, right = ((const struct specialisation *)b)->id;
    return (left > right) - (left < right);
}

static cl_int list_constants(struct spirv *spirv) {
    size_t count = 0;
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at += length_at(spirv, at))
        count += gives_constant_id(spirv, at);
    if (!count) return CL_SUCCESS;
    spirv->constants = calloc(count, sizeof *spirv->constants);
    uint8_t *sizes = spirv->constants ? calloc(word_at(spirv, WORD_BOUND) + 1, 1) : NULL;
    if (!sizes) return OUT_OF_MEMORY();
    find_sizes(spirv, sizes);
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at += length_at(spirv, at)) {
        uint8_t size = gives_constant_id(spirv, at) ? sizes[id_operand(spirv, at, 1)] : 0;
        if (size) spirv->constants[spirv->constant_count++] = (struct specialisation){operand(spirv, at, 3), size};
    }
    free(sizes);
    qsort(spirv->constants, spirv->constant_count, sizeof *spirv->constants, compare_constants);
    return CL_SUCCESS;
}

struct specialisation *spirv_constant(const struct spirv *spirv, uint32_t id) {
    if (!spirv->constant_count) return NULL;
    return bsearch(&(struct specialisation){id}, spirv->constants, spirv->constant_count, sizeof *spirv->constants,
                   compare_constants);
}

// ---- Loading ----

static cl_int examine(struct spirv *spirv) {
    TRY(check_header(spirv));
    TRY(check_framing(spirv));
    return list_constants(spirv);
}

cl_int spirv_load(const void *bytes, size_t size, struct spirv *spirv) {
    REQUIRE(size >= HEADER_WORDS * sizeof(uint32_t) && size % sizeof(uint32_t) == 0, CL_INVALID_VALUE,
            "this is not SPIR-V, or it is truncated: %zu bytes are not a header and whole words", size);
    REQUIRE(size <= MAX_MODULE_SIZE, CL_INVALID_VALUE, "the SPIR-V module is larger than the limit of %zu MiB",
            MAX_MODULE_SIZE / MIB);
    *spirv = (struct spirv){malloc(size), size / sizeof(uint32_t)};
    if (!spirv->words) return OUT_OF_MEMORY();
    memcpy(spirv->words, bytes, size);
    cl_int error = examine(spirv);
    if (error) spirv_free(spirv);
    return error;
}

void spirv_free(struct spirv *spirv) {
    free(spirv->words);
    free(spirv->constants);
    *spirv = (struct spirv){0};
}
