// Keeps NVIDIA's assembler from converting what a store should only cut short.
//
// PTX lets a store take the low bits of a wider register, which LLVM uses for narrowed integers and for the pieces of
// unaligned values. Where a floating-point instruction wrote that register, ptxas 13.0 stores the value converted to
// an integer. It takes the bits of a copy as they are, and then drops the copy. LLVM's back end makes these stores, so
// this works on its text.
#include "compiler/ptx/passes.h"

#include <stdlib.h>
#include <string.h>

// By LLVM's names for them. 0 for an immediate.
static unsigned register_bits(const char *operand) {
    return !strncmp(operand, "%rd", 3) ? 64 : !strncmp(operand, "%rs", 3) ? 16 : !strncmp(operand, "%r", 2) ? 32 : 0;
}

// Such as the 16 of "\tst.global.v2.b16 \t[%rd1], {%r1, %r2};". 0 if the line is not one store and nothing else.
static unsigned stored_bits(const char *line, size_t length) {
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

static void append_store(struct text *out, const char *line, const char *end, unsigned bits) {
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
}

struct blob ptx_emit(struct job *job) {
    char *text = job_emit_assembly(job).data;
    struct text out = {0};
    for (const char *line = text; *line;) {
        const char *end = strchrnul(line, '\n');
        unsigned bits = stored_bits(line, end - line);
        if (bits)
            append_store(&out, line, end, bits);
        else
            text_append(&out, line, end - line);
        text_append(&out, "\n", 1);
        line = end + (*end != 0);
    }
    free(text);
    if (out.truncated) text_free(&out);
    return (struct blob){job_require(job, out.data), out.length + 1};
}
