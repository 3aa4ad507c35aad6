// Any bytes are either read as SPIR-V into a verified module, or refused with a reason.
#include "compiler/spirv/words.h"
#include "fuzzer.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

// LLVM gets `new` from the static C++ library, and some forms of `delete` from the sanitizer.
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void) { return "alloc_dealloc_mismatch=0"; }

// LLVM's verifier is left to check dominance and the like. If it finds fault with a type, the reader missed a check.
static bool blames_a_type(const char *log) {
    const char *complaint = strstr(log, "invalid IR: ");
    return complaint && memmem(complaint, strcspn(complaint, "\n"), "type", strlen("type"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct spirv spirv;
    clear_reason();
    cl_int error = spirv_load(data, size, &spirv);
    EXPECT(!error || (error == CL_INVALID_VALUE && *failure_reason()));
    if (error) return 0;

    // The word that names the module's producer has no other meaning.
    uint32_t choice = word_at(&spirv, WORD_GENERATOR);
    for (size_t i = 0; choice & 1 && i < spirv.constant_count; i++)
        spirv.constants[i] = (struct specialisation){spirv.constants[i].id, spirv.constants[i].size, true, choice >> 8};
    struct text log = {0};
    struct module *module;
    error = module_translate(&TARGETS[choice >> 1 & 1], &spirv, choice & 4 ? "-cl-fast-relaxed-math" : NULL,
                             MODULE_EXECUTABLE, &log, &module);
    EXPECT(!error || (error == CL_BUILD_PROGRAM_FAILURE && *failure_reason() && !blames_a_type(text_string(&log))));
    if (!error) module_free(module);
    text_free(&log);
    spirv_free(&spirv);
    return 0;
}

// ---- Mutations that keep instructions whole, since nearly all others are refused at once ----

struct mutation {
    struct spirv spirv;
    size_t capacity; // in words
    unsigned seed;
};

static uint32_t below(struct mutation *mutation, size_t limit) { return rand_r(&mutation->seed) % limit; }

// Returns 0 if there is none that lies within the module.
static size_t pick_instruction(struct mutation *mutation) {
    const struct spirv *spirv = &mutation->spirv;
    size_t picked = 0, seen = 0;
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at += length_at(spirv, at)) {
        if (!length_at(spirv, at) || length_at(spirv, at) > spirv->word_count - at) break;
        if (!below(mutation, ++seen)) picked = at;
    }
    return picked;
}

// Opens or closes a gap.
static bool splice(struct mutation *mutation, size_t at, size_t removed, size_t added) {
    struct spirv *spirv = &mutation->spirv;
    if (spirv->word_count - removed + added > mutation->capacity) return false;
    memmove(spirv->words + at + added, spirv->words + at + removed,
            (spirv->word_count - at - removed) * sizeof(uint32_t));
    spirv->word_count += added - removed;
    return true;
}

static void mutate_instruction(struct mutation *mutation, size_t at, size_t other) {
    enum { CORE_OPCODES = 404, SMALL_NUMBERS = 210, ONE_WORD = 1 << SpvWordCountShift };
    uint32_t *words = mutation->spirv.words;
    size_t length = length_at(&mutation->spirv, at), other_length = length_at(&mutation->spirv, other);
    size_t index = below(mutation, length), operand = at + (index ? index : length - 1);
    switch (below(mutation, 9)) {
    case 0: words[at] = length * ONE_WORD | below(mutation, CORE_OPCODES); break;
    case 1: words[at] = length * ONE_WORD | opcode_at(&mutation->spirv, other); break;
    case 2: words[operand] = below(mutation, below(mutation, 2) ? SMALL_NUMBERS : 8); break;
    case 3: words[operand] += below(mutation, 7) - 3; break;
    case 4: words[operand] = words[other + min_size(operand - at, other_length - 1)]; break;
    case 5: splice(mutation, at, length, 0); break;
    case 6:
        if (splice(mutation, at + length, 0, 1)) words[at] += ONE_WORD;
        break;
    case 7:
        if (length > 1 && splice(mutation, operand, 1, 0)) words[at] -= ONE_WORD;
        break;
    default:
        if (!splice(mutation, at, 0, other_length)) break;
        memmove(words + at, words + other + (other >= at ? other_length : 0), other_length * sizeof *words);
        if (other_length > 3) words[at + 2] = words[WORD_BOUND]++; // where most define their result
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    struct mutation mutation = {{(uint32_t *)data, size / sizeof(uint32_t)}, capacity / sizeof(uint32_t), seed};
    size_t at = pick_instruction(&mutation), other = pick_instruction(&mutation);
    if (!at || !below(&mutation, 5)) return LLVMFuzzerMutate(data, size, capacity);
    mutate_instruction(&mutation, at, other);
    return mutation.spirv.word_count * sizeof(uint32_t);
}
