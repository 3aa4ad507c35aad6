// Generates PTX, and rewrites the instructions that NVIDIA's assembler would get wrong. LLVM's back end makes them
// where the IR shows none, so this reads its output, an instruction to a line.
#include "compiler/ptx/passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Stores ----
//
// PTX lets a store take the low bits of a wider register, which LLVM uses for narrowed integers and for the pieces of
// unaligned values. Where a floating-point instruction wrote that register, ptxas 13.0 stores the value converted to
// an integer. It takes the bits of a copy as they are, and then drops the copy.

// By LLVM's names for them. 0 for an immediate.
static unsigned register_bits(const char *operand) {
    return !strncmp(operand, "%rd", 3) ? 64 : !strncmp(operand, "%rs", 3) ? 16 : !strncmp(operand, "%r", 2) ? 32 : 0;
}

// Such as the 16 of "\tst.global.v2.b16 \t[%rd1], {%r1, %r2};". 0 if the line is not one store and nothing else.
static unsigned stored_bits(const char *line) {
    size_t length = strlen(line);
    if (strncmp(line, "\tst.", 4) != 0 || memchr(line, ';', length) != line + length - 1) return 0;
    const char *type = memrchr(line, '.', 1 + strcspn(line + 1, " \t"));
    return memchr(line, ']', length) ? strtoul(type + 2, NULL, 10) : 0;
}

// Of the operands from `at` on, the first register with more than `bits`, or else `end`.
static const char *next_wide_register(const char *at, const char *end, unsigned bits) {
    while (at < end && (*at != '%' || register_bits(at) <= bits)) at++;
    return at;
}

static int name_length(const char *operand) { return (int)strcspn(operand, ",};"); }

static bool rewrite_store(struct text *out, const char *line) {
    unsigned bits = stored_bits(line);
    if (!bits) return false;
    const char *end = strchr(line, 0);
    const char *first = next_wide_register(memrchr(line, ']', end - line), end, bits);
    unsigned count = 0;
    for (const char *at = first; at < end; at = next_wide_register(at + 1, end, bits), count++) {
        text_printf(out, "\t%s.reg .b%u %%cut%u;", count ? "" : "{ ", register_bits(at), count);
        text_printf(out, " mov.b%u %%cut%u, %.*s;\n", register_bits(at), count, name_length(at), at);
    }
    for (unsigned i = 0; i < count; i++) {
        const char *at = i ? next_wide_register(line, end, bits) : first;
        text_append(out, line, at - line);
        text_printf(out, "%%cut%u", i);
        line = at + name_length(at);
    }
    text_append(out, line, end - line);
    if (count) text_printf(out, " }");
    return true;
}

// ---- Packed additions and votes ----

// Of an instruction with three operands.
struct operands {
    char result[16], first[16], second[16];
};

static bool read_operands(const char *line, const char *opcode, struct operands *operands) {
    int end = 0;
    if (!starts_with(line, opcode)) return false;
    sscanf(line + strlen(opcode), " %15[^,], %15[^,], %15[^;];%n", operands->result, operands->first, operands->second,
           &end);
    return end && !line[strlen(opcode) + end];
}

// ptxas 12.9 and 13.0 add zero in the place of a constant, if only one half of the sum is used.
static bool rewrite_packed_add(struct text *out, const char *line) {
    struct operands add;
    if (!read_operands(line, "\tadd.s16x2 ", &add)) return false;
    text_printf(out, "\t{ .reg .b16 %%half<4>; mov.b32 {%%half0, %%half1}, %s; mov.b32 {%%half2, %%half3}, %s;\n",
                add.first, add.second);
    text_printf(out, "\tadd.s16 %%half0, %%half0, %%half2; add.s16 %%half1, %%half1, %%half3;\n");
    text_printf(out, "\tmov.b32 %s, {%%half0, %%half1}; }", add.result);
    return true;
}

// They vote on the opposite of a predicate that has been widened to -1 or 0 and then tested for its sign. A test for
// zero after that is folded away rightly.
static bool rewrite_vote(struct text *out, const char *line) {
    static const char *const VOTES[] = {"\tvote.sync.ballot.b32 ", "\tvote.sync.any.pred ", "\tvote.sync.all.pred "};
    struct operands vote;
    for (size_t i = 0; i < COUNT_OF(VOTES); i++) {
        if (!read_operands(line, VOTES[i], &vote) || *vote.first != '%') continue;
        text_printf(out,
                    "\t{ .reg .b32 %%bit; .reg .pred %%vote; selp.b32 %%bit, 1, 0, %s; setp.ne.b32 %%vote, %%bit, 0;\n",
                    vote.first);
        text_printf(out, "%s\t%s, %%vote, %s; }", VOTES[i], vote.result, vote.second);
        return true;
    }
    return false;
}

struct blob ptx_emit(struct job *job) {
    char *text = job_emit_assembly(job).data;
    struct text out = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        if (!rewrite_store(&out, line) && !rewrite_packed_add(&out, line) && !rewrite_vote(&out, line))
            text_append(&out, line, strlen(line));
        text_append(&out, "\n", 1);
    }
    free(text);
    if (out.truncated) text_free(&out);
    return (struct blob){job_require(job, out.data), out.length + 1};
}
