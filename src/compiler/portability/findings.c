// Collects what the check finds, and writes each thing once, in the order of the source.
#include "compiler/ir/dialect.h"
#include "compiler/link/link.h"
#include "compiler/llvm/core.h"
#include "compiler/portability/review.h"

#include <stdlib.h>

struct finding *add_finding(struct review *review, enum severity severity, const char *position, const char *format,
                            ...) {
    struct job *job = review->job;
    struct finding *finding = job_allocate(job, 1, sizeof *finding);
    if (!*position) position = job_format(job, "%s:1:1: ", review->question->name);
    va_list arguments;
    va_start(arguments, format);
    *finding = (struct finding){position, job_vformat(job, format, arguments), severity};
    va_end(arguments);
    vector_push(job, &review->findings, finding);
    return finding;
}

struct finding *add_need(struct review *review, const char *position, const char *subject, const char *need) {
    if (is_granted(review, need)) return NULL;
    struct finding *finding =
        add_finding(review, SEVERITY_WARNING, position, "%s needs %s, which OpenCL %u.%u does not promise", subject,
                    need, review->language_version / 100, review->language_version / 10 % 10);
    finding->need = need;
    return finding;
}

// ---- Positions ----

const char *position_of_piece(struct job *job, const struct clang_piece *piece) {
    return job_format(job, "%s:%u:%u: ", piece->file, piece->line, piece->column);
}

// Line tables give a function no column, and a variable no line either.
const char *position_of_definition(struct review *review, LLVMValueRef value) {
    const char *name = source_name(review->job, value);
    unsigned line = LLVMGetDebugLocLine(value);
    FOR_EACH_IN (const struct clang_piece *, piece, review->outer_names)
        if ((!line || piece->line == line) && !strcmp(piece->text, name)) return position_of_piece(review->job, piece);
    return job_position(review->job, line ? value : first_user(value));
}

bool on_one_line(const char *position, const char *other) {
    const char *column = memrchr(position, ':', strlen(position) - strlen(": "));
    return column && !strncmp(position, other, column + 1 - position);
}

// ---- The report ----

static int compare_findings(const void *a, const void *b) {
    const struct finding *left = *(void *const *)a, *right = *(void *const *)b;
    return strverscmp(left->position, right->position) ?: strcmp(left->message, right->message);
}

static bool repeats(const struct finding *finding, const struct finding *earlier) {
    if (finding->need && earlier->need) return !strcmp(finding->need, earlier->need);
    return !compare_findings(&finding, &earlier);
}

bool write_findings(struct review *review, struct text *report) {
    struct vector *findings = &review->findings, line = {0};
    if (findings->count) qsort(findings->items, findings->count, sizeof(void *), compare_findings);
    bool has_warning = false;
    FOR_EACH_IN (struct finding *, finding, *findings) {
        if (line.count && !on_one_line(finding->position, ((struct finding *)line.items[0])->position)) line.count = 0;
        bool is_shown = finding->severity != SEVERITY_SUSPECT;
        FOR_EACH_IN (const struct finding *, earlier, line) is_shown &= !repeats(finding, earlier);
        if (!is_shown) continue;
        vector_push(review->job, &line, finding);
        has_warning |= finding->severity == SEVERITY_WARNING;
        text_printf(report, "%s%s: %s\n%s", finding->position, finding->severity == SEVERITY_NOTE ? "note" : "warning",
                    finding->message, finding->detail ?: "");
    }
    return has_warning;
}
