// Splits the source into tokens and expands its macros, which neither paste, quote nor mention themselves.
#include "fuzz/reference/syntax.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TOKENS = 1 << 18, MAX_MACRO_PARAMETERS = 4 };

// The addressing modes have the numbers of reference.h.
static const char predefined[] = "#define INFINITY (1.0f / 0.0f)\n"
                                 "#define NAN (0.0f / 0.0f)\n"
                                 "#define INT_MIN (-2147483647 - 1)\n"
                                 "#define CLK_LOCAL_MEM_FENCE 1\n"
                                 "#define CLK_GLOBAL_MEM_FENCE 2\n"
                                 "#define CLK_FILTER_NEAREST 0\n"
                                 "#define CLK_ADDRESS_NONE 0\n"
                                 "#define CLK_ADDRESS_CLAMP_TO_EDGE 1\n"
                                 "#define CLK_ADDRESS_CLAMP 2\n"
                                 "#define CLK_ADDRESS_REPEAT 3\n"
                                 "#define CLK_ADDRESS_MIRRORED_REPEAT 4\n"
                                 "#define CLK_NORMALIZED_COORDS_FALSE 0\n"
                                 "#define CLK_NORMALIZED_COORDS_TRUE 8\n";

struct span {
    const char **start, **end;
};

struct macro {
    const char *name;
    const char *parameters[MAX_MACRO_PARAMETERS];
    unsigned parameter_count;
    struct span body;
    const struct macro *next;
};

// The arguments of the macro that is being expanded, and those under which they were written.
struct binding {
    const struct macro *macro;
    struct span arguments[MAX_MACRO_PARAMETERS];
    const struct binding *outer;
};

struct preprocessor {
    const struct macro *macros;
    const char **input, **output; // where the next token goes
};

static size_t token_length(const char *text) {
    static const char *const operators[] = {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
                                            "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    bool is_number = isdigit(*text);
    size_t length = 0;
    while (isalnum(text[length]) || text[length] == '_' ||
           (is_number && (text[length] == '.' || (text[length] == '-' && text[length - 1] == 'e'))))
        length++;
    for (size_t i = 0; !length && i < COUNT_OF(operators); i++)
        if (*text == *operators[i] && !strncmp(text, operators[i], strlen(operators[i]))) length = strlen(operators[i]);
    return max_size(length, 1);
}

static struct span split(struct preprocessor *preprocessor, const char *text, const char *end) {
    const char **start = preprocessor->input;
    while ((text += strspn(text, " \n")) < end) {
        size_t length = token_length(text);
        char *token = memcpy(allocate(length + 1), text, length);
        token[length] = '\0';
        *preprocessor->input++ = token;
        text += length;
    }
    return (struct span){start, preprocessor->input};
}

// Returns the parenthesis that closes the call.
static const char **read_arguments(const char **token, struct span *argument) {
    argument->start = token + 1;
    for (int depth = 0;; token++) {
        depth += (**token == '(') - (**token == ')');
        if (depth > 1 || (depth == 1 && **token != ',')) continue;
        argument->end = token;
        if (!depth) return token;
        (++argument)->start = token + 1;
    }
}

static const struct span *find_argument(const struct binding *binding, const char *name) {
    for (unsigned i = 0; binding && i < binding->macro->parameter_count; i++)
        if (!strcmp(binding->macro->parameters[i], name)) return &binding->arguments[i];
    return NULL;
}

static void expand(struct preprocessor *preprocessor, struct span span, const struct binding *binding) {
    for (const char **token = span.start; token < span.end; token++) {
        const struct span *argument = find_argument(binding, *token);
        const struct macro *macro = isupper(**token) ? preprocessor->macros : NULL;
        while (macro && strcmp(macro->name, *token)) macro = macro->next;
        if (argument) {
            expand(preprocessor, *argument, binding->outer);
        } else if (macro) {
            struct binding inner = {macro, .outer = binding};
            if (macro->parameter_count) token = read_arguments(token + 1, inner.arguments);
            expand(preprocessor, macro->body, &inner);
        } else {
            *preprocessor->output++ = *token;
        }
    }
}

// Its name must start with a capital. It hides any earlier macro of that name.
static void define(struct preprocessor *preprocessor, const char *text, const char *end) {
    struct span line = split(preprocessor, text, end);
    struct macro *macro = NEW(struct macro, .name = *line.start++, .next = preprocessor->macros);
    if (text[strlen(macro->name)] == '(')
        while (**line.start++ != ')') macro->parameters[macro->parameter_count++] = *line.start++;
    macro->body = line;
    preprocessor->macros = macro;
}

// A call of a macro must lie within one line.
static void read_lines(struct preprocessor *preprocessor, const char *text) {
    while (*(text += strspn(text, " \n"))) {
        const char *end = strchrnul(text, '\n');
        if (!strncmp(text, "#define ", strlen("#define ")))
            define(preprocessor, text + strlen("#define "), end);
        else if (*text != '#' && strncmp(text, "//", 2))
            expand(preprocessor, split(preprocessor, text, end), NULL);
        text = end;
    }
}

const char *const *read_tokens(const char *source) {
    const char **input = allocate((sizeof predefined + strlen(source)) * sizeof *input);
    const char **tokens = allocate(MAX_TOKENS * sizeof *tokens);
    struct preprocessor preprocessor = {.input = input, .output = tokens};
    read_lines(&preprocessor, predefined);
    read_lines(&preprocessor, source);
    if (preprocessor.output >= tokens + MAX_TOKENS) give_up("too many tokens");
    *preprocessor.output = "";
    return tokens;
}
