// The physical layout of a SPIR-V module: a header, then instructions that each start with their length and opcode.
#pragma once

#include "compiler/spirv/spirv.h"

#include <spirv/unified1/spirv.h>

enum { WORD_MAGIC, WORD_VERSION, WORD_GENERATOR, WORD_BOUND, WORD_SCHEMA, HEADER_WORDS };

static inline uint32_t word_at(const struct spirv *spirv, size_t at) {
    return spirv->words[WORD_MAGIC] == SpvMagicNumber ? spirv->words[at] : __builtin_bswap32(spirv->words[at]);
}

static inline uint32_t opcode_at(const struct spirv *spirv, size_t at) { return word_at(spirv, at) & SpvOpCodeMask; }
static inline size_t length_at(const struct spirv *spirv, size_t at) { return word_at(spirv, at) >> SpvWordCountShift; }
