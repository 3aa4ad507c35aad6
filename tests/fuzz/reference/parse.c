// Parses by recursive descent, and resolves each name to its variable, type, function or label.
#include "fuzz/reference/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct symbol {
    const char *name;
    const struct node *value;
    const struct data_type *type;
    const struct function *function;
    const struct symbol *next;
};

struct label {
    struct node node;
    struct label *next;
};

struct parser {
    const char *const *token;
    const struct symbol *symbols;
    struct function *function;
    struct label *labels;
    struct node *nearest_switch;
};

#define NODE(...) NEW(struct node, __VA_ARGS__)
#define DECLARE(parser, ...) ((parser)->symbols = NEW(struct symbol, __VA_ARGS__, .next = (parser)->symbols))

static bool sees(const struct parser *parser, const char *text) {
    return **parser->token == *text && !strcmp(*parser->token, text);
}

static const char *take(struct parser *parser) {
    if (!**parser->token) give_up("the source ends too soon");
    return *parser->token++;
}

static bool accept(struct parser *parser, const char *text) { return sees(parser, text) && take(parser); }

static void expect(struct parser *parser, const char *text) {
    if (!accept(parser, text)) give_up("'%s' in place of '%s'", *parser->token, text);
}

static const struct symbol *find_symbol(const struct parser *parser, const char *name) {
    static const struct symbol unknown;
    for (const struct symbol *symbol = parser->symbols; symbol; symbol = symbol->next)
        if (*symbol->name == *name && !strcmp(symbol->name, name)) return symbol;
    return &unknown;
}

static const struct node *parse_expression(struct parser *parser), *parse_assignment(struct parser *parser);
static struct node *parse_statement(struct parser *parser);

// ---- Types ----

static const struct data_type *parse_type(struct parser *parser);

// Returns whether `local` is among them.
static bool skip_qualifiers(struct parser *parser) {
    static const char *const qualifiers[] = {"const",    "constant", "global",    "kernel",    "local",
                                             "restrict", "volatile", "read_only", "write_only"};
    for (bool is_local = false;; take(parser)) {
        if (accept(parser, "__attribute__"))
            while (!accept(parser, ")") || !sees(parser, ")")) take(parser);
        else {
            size_t i = 0;
            while (i < COUNT_OF(qualifiers) && !sees(parser, qualifiers[i])) i++;
            if (i == COUNT_OF(qualifiers)) return is_local;
            is_local |= sees(parser, "local");
        }
    }
}

static const struct data_type *parse_pointers(struct parser *parser, const struct data_type *type) {
    for (; accept(parser, "*"); skip_qualifiers(parser)) type = pointer_to(type);
    return type;
}

static int64_t fold(const struct node *node) {
    if (node->kind == CONSTANT) return load_number(node->constant, node->type->element).integer;
    if (node->kind != OPERATOR) give_up("an array's length is not constant");
    union number operands[3] = {{.integer = fold(node->operands[0])}, {.integer = fold(node->operands[1])}};
    return compute(node->operation, LONG, operands).integer;
}

static struct field parse_declarator(struct parser *parser, const struct data_type *type) {
    type = parse_pointers(parser, type);
    const char *name = take(parser);
    if (accept(parser, "[")) {
        size_t size = fold(parse_expression(parser)) * type->size;
        type = NEW(struct data_type, ARRAY_TYPE, .size = size, .alignment = type->alignment, .target = type);
        expect(parser, "]");
    }
    return (struct field){name, type};
}

static const struct data_type *parse_struct(struct parser *parser) {
    const char *name = take(parser);
    if (!accept(parser, "{")) return find_symbol(parser, name)->type;
    struct data_type *type = NEW(struct data_type, STRUCT_TYPE, .alignment = 1);
    for (const struct field **link = &type->fields; !accept(parser, "}"); expect(parser, ";")) {
        struct field declared = parse_declarator(parser, parse_type(parser));
        struct field *field =
            NEW(struct field, declared.name, declared.type, round_up(type->size, declared.type->alignment));
        type->size = field->offset + field->type->size;
        type->alignment = max_size(type->alignment, field->type->alignment);
        *link = field;
        link = &field->next;
    }
    type->size = round_up(type->size, type->alignment);
    DECLARE(parser, name, .type = type);
    return type;
}

// Returns null if no type starts here.
static const struct data_type *parse_type(struct parser *parser) {
    if (!islower(**parser->token) && **parser->token != '_') return NULL;
    skip_qualifiers(parser);
    if (accept(parser, "struct")) return parse_struct(parser);
    const char *rest;
    const struct data_type *type = read_number_type(*parser->token, &rest);
    if (!type || *rest) type = find_symbol(parser, *parser->token)->type;
    if (type) take(parser);
    return type;
}

static void declare_other_types(struct parser *parser) {
    static const struct data_type boolean = {BOOL_TYPE, UCHAR, 1, 1, 1};
    static const char *const addresses[] = {"size_t", "image1d_t", "image2d_t", "image2d_array_t", "image3d_t"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) DECLARE(parser, addresses[i], .type = number_type(ULONG, 1));
    DECLARE(parser, "sampler_t", .type = number_type(UINT, 1));
    DECLARE(parser, "void", .type = number_type(INT, 1));
    DECLARE(parser, "bool", .type = &boolean);
}

// ---- Expressions ----

static const struct node *make_constant(enum element element, union number number) {
    struct node *node = NODE(CONSTANT, .type = number_type(element, 1), .constant = allocate(sizeof number));
    store_number(node->constant, element, number);
    return node;
}

static const struct node *make_int(int value) { return make_constant(INT, (union number){.integer = value}); }

static const struct node *parse_number(const char *text) {
    char *suffix;
    union number number = {strtoull(text, &suffix, 0)};
    if (*suffix == '.' || *suffix == 'e') {
        bool is_float = strchr(suffix, 'f');
        return make_constant(is_float ? FLOAT : DOUBLE,
                             (union number){.real = is_float ? strtof(text, NULL) : strtod(text, NULL)});
    }
    bool is_unsigned = strchr(suffix, 'u'), may_be_unsigned = is_unsigned || strchr(text, 'x');
    if (strchr(suffix, 'l') || number.bits > (may_be_unsigned ? UINT32_MAX : INT32_MAX))
        return make_constant(is_unsigned ? ULONG : LONG, number);
    return make_constant(is_unsigned || number.bits > INT32_MAX ? UINT : INT, number);
}

// Up to the closing parenthesis. The items are copies, since a variable's node may be in many lists.
static const struct node *parse_list(struct parser *parser) {
    if (accept(parser, ")")) return NULL;
    struct node *item = NODE(0);
    *item = *parse_assignment(parser);
    accept(parser, ",");
    item->next = parse_list(parser);
    return item;
}

static const struct node *parse_primary(struct parser *parser) {
    if (accept(parser, "(")) {
        const struct node *inner = parse_expression(parser);
        expect(parser, ")");
        return inner;
    }
    const char *name = take(parser);
    if (isdigit(*name)) return parse_number(name);
    const struct symbol *symbol = find_symbol(parser, name);
    if (symbol->value) return symbol->value;
    if (!accept(parser, "(")) give_up("'%s' is unknown", name);
    return NODE(symbol->function ? CALL : BUILT_IN, {parse_list(parser)}, .name = name, .callee = symbol->function,
                .operation = find_operation(name));
}

static enum operation accept_step(struct parser *parser) {
    return accept(parser, "++") ? ADD : accept(parser, "--") ? SUBTRACT : NO_OPERATION;
}

static const struct node *parse_postfix(struct parser *parser) {
    const struct node *node = parse_primary(parser);
    for (enum operation step;;) {
        if (accept(parser, "[")) {
            const struct node *sum = NODE(OPERATOR, {node, parse_expression(parser)}, .operation = ADD);
            node = NODE(DEREFERENCE, {sum});
            expect(parser, "]");
        } else if (sees(parser, ".") || sees(parser, "->")) {
            if (*take(parser) != '.') node = NODE(DEREFERENCE, {node});
            node = NODE(MEMBER, {node}, .name = take(parser));
        } else if ((step = accept_step(parser))) {
            node = NODE(POSTFIX, {node, make_int(1)}, .operation = step);
        } else {
            return node;
        }
    }
}

static const struct node *parse_unary(struct parser *parser) {
    enum operation step = accept_step(parser);
    if (step) return NODE(ASSIGNMENT, {parse_unary(parser), make_int(1)}, .operation = step);
    if (accept(parser, "-")) return NODE(OPERATOR, {parse_unary(parser)}, .operation = NEGATE);
    if (accept(parser, "~")) return NODE(OPERATOR, {parse_unary(parser)}, .operation = COMPLEMENT);
    if (accept(parser, "!")) return NODE(OPERATOR, {parse_unary(parser), make_int(0)}, .operation = EQUAL);
    if (accept(parser, "*")) return NODE(DEREFERENCE, {parse_unary(parser)});
    if (accept(parser, "&")) return NODE(ADDRESS, {parse_unary(parser)});

    const char *const *start = parser->token;
    const struct data_type *type = accept(parser, "(") ? parse_type(parser) : NULL;
    if (!type) {
        parser->token = start;
        return parse_postfix(parser);
    }
    type = parse_pointers(parser, type);
    expect(parser, ")");
    if (type->lanes == 1 || !accept(parser, "(")) return NODE(CAST, {parse_unary(parser)}, .type = type);
    const struct node *parts = parse_list(parser);
    return NODE(parts && parts->next ? VECTOR_PARTS : CAST, {parts}, .type = type);
}

// Zero if the token is no binary operator.
static int precedence(const struct parser *parser) {
    static const struct {
        const char *text;
        int level;
    } operators[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
                     {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (sees(parser, operators[i].text)) return operators[i].level;
    return 0;
}

static const struct node *parse_binary(struct parser *parser, int above) {
    const struct node *left = parse_unary(parser);
    for (int level; (level = precedence(parser)) > above;) {
        const char *text = take(parser);
        enum operation operation = find_operation(text);
        enum node_kind kind = operation ? OPERATOR : *text == '&' ? LOGICAL_AND : LOGICAL_OR;
        left = NODE(kind, {left, parse_binary(parser, level)}, .operation = operation);
    }
    return left;
}

static const struct node *parse_assignment(struct parser *parser) {
    const struct node *left = parse_binary(parser, 0);
    if (accept(parser, "?")) {
        const struct node *if_true = parse_expression(parser);
        expect(parser, ":");
        return NODE(CONDITIONAL, {left, if_true, parse_assignment(parser)});
    }
    if (!strchr(*parser->token, '=')) return left;
    const char *text = take(parser);
    char name[3] = "";
    for (size_t i = 0; i < 2 && text[i] != '='; i++) name[i] = text[i];
    return NODE(ASSIGNMENT, {left, parse_assignment(parser)}, .operation = find_operation(name));
}

static const struct node *parse_expression(struct parser *parser) {
    const struct node *left = parse_assignment(parser);
    return accept(parser, ",") ? NODE(COMMA, {left, parse_expression(parser)}) : left;
}

// ---- Statements ----

static const struct node *parse_until(struct parser *parser, const char *end) {
    const struct node *node = sees(parser, end) ? NULL : parse_expression(parser);
    expect(parser, end);
    return node;
}

static const struct node *parse_parenthesised(struct parser *parser) {
    expect(parser, "(");
    return parse_until(parser, ")");
}

static const struct node *declare_variable(struct parser *parser, struct field field, bool is_local) {
    struct node *node = NODE(VARIABLE, .type = field.type, .offset = parser->function->frame_size,
                             .is_local = is_local && field.type->kind != POINTER_TYPE);
    parser->function->frame_size += field.type->size;
    DECLARE(parser, field.name, .value = node);
    return node;
}

static struct node *parse_declarations(struct parser *parser, const struct data_type *type, bool is_local) {
    const struct node *variable = declare_variable(parser, parse_declarator(parser, type), is_local);
    struct node *node = NODE(DECLARATION, {variable, accept(parser, "=") ? parse_assignment(parser) : NULL});
    if (accept(parser, ",")) node->next = parse_declarations(parser, type, is_local);
    return node;
}

static struct node *parse_simple_statement(struct parser *parser) {
    bool is_local = skip_qualifiers(parser);
    const struct data_type *type = parse_type(parser);
    struct node *node = NODE(BLOCK);
    if (type)
        node->operands[0] = parse_declarations(parser, type, is_local);
    else if (!sees(parser, ";"))
        *node = *parse_expression(parser);
    expect(parser, ";");
    return node;
}

static struct node *parse_block(struct parser *parser) {
    const struct symbol *outer = parser->symbols;
    struct node *block = NODE(BLOCK);
    for (const struct node **link = block->operands; !accept(parser, "}");) {
        struct node *statement = parse_statement(parser);
        *link = statement;
        link = &statement->next;
    }
    parser->symbols = outer;
    return block;
}

static struct node *parse_for(struct parser *parser) {
    const struct symbol *outer = parser->symbols;
    expect(parser, "(");
    struct node *start = parse_simple_statement(parser);
    const struct node *condition = parse_until(parser, ";"), *step = parse_until(parser, ")");
    const struct node *body = parse_statement(parser);
    start->next = NODE(LOOP, {condition, body, step}, .first_label = body->first_label, .end_label = body->end_label);
    parser->symbols = outer;
    return NODE(BLOCK, {start});
}

static struct node *parse_do(struct parser *parser) {
    const struct node *body = parse_statement(parser);
    expect(parser, "while");
    return NODE(DO_LOOP, {parse_until(parser, ";"), body});
}

static struct node *parse_if(struct parser *parser) {
    const struct node *condition = parse_parenthesised(parser), *if_true = parse_statement(parser);
    return NODE(IF, {condition, if_true, accept(parser, "else") ? parse_statement(parser) : NULL});
}

static struct node *parse_switch(struct parser *parser) {
    struct node *outer = parser->nearest_switch, *node = NODE(SWITCH, {parse_parenthesised(parser)});
    parser->nearest_switch = node;
    node->operands[1] = parse_statement(parser);
    parser->nearest_switch = outer;
    return node;
}

static struct node *parse_case(struct parser *parser) {
    if (!parser->nearest_switch) give_up("a case outside any switch");
    struct node *label = NODE(LABEL);
    const struct node **cases = &parser->nearest_switch->operands[2];
    *cases = NODE(CASE, {parse_until(parser, ":")}, .next = *cases, .target = label);
    return label;
}

static struct node *parse_label(struct parser *parser, const char *end) {
    const char *name = take(parser);
    expect(parser, end);
    for (struct label *label = parser->labels; label; label = label->next)
        if (!strcmp(label->node.name, name)) return &label->node;
    parser->labels = NEW(struct label, {LABEL, .name = name}, parser->labels);
    return &parser->labels->node;
}

static struct node *parse_any_statement(struct parser *parser) {
    if (accept(parser, "{")) return parse_block(parser);
    if (accept(parser, "if")) return parse_if(parser);
    if (accept(parser, "for")) return parse_for(parser);
    if (accept(parser, "do")) return parse_do(parser);
    if (accept(parser, "switch")) return parse_switch(parser);
    if (accept(parser, "case") || accept(parser, "default")) return parse_case(parser);
    if (accept(parser, "goto")) return NODE(GOTO, .target = parse_label(parser, ";"));
    if (accept(parser, "break")) return NODE(BREAK, {parse_until(parser, ";")});
    if (accept(parser, "continue")) return NODE(CONTINUE, {parse_until(parser, ";")});
    if (accept(parser, "return")) return NODE(RETURN, {parse_until(parser, ";")});
    if (accept(parser, "while")) {
        const struct node *condition = parse_parenthesised(parser);
        return NODE(LOOP, {condition, parse_statement(parser)});
    }
    bool is_label = isalpha(**parser->token) && *parser->token[1] == ':';
    return is_label ? parse_label(parser, ":") : parse_simple_statement(parser);
}

// A label counts as a statement of its own, so it must stand directly in a block.
static struct node *parse_statement(struct parser *parser) {
    unsigned first_label = parser->function->label_count;
    struct node *node = parse_any_statement(parser);
    parser->function->label_count += node->kind == LABEL;
    node->first_label = first_label;
    node->end_label = parser->function->label_count;
    return node;
}

// ---- Definitions ----

static void parse_function(struct parser *parser, struct field declared) {
    struct function *function = parser->function = NEW(struct function, declared.name, declared.type);
    const struct symbol *outer = DECLARE(parser, function->name, .function = function);
    for (expect(parser, "("); !accept(parser, ")"); accept(parser, ",")) {
        if (function->parameter_count == MAX_PARAMETERS) give_up("too many parameters");
        struct field *parameter = &function->parameters[function->parameter_count++];
        *parameter = parse_declarator(parser, parse_type(parser));
        parameter->offset = declare_variable(parser, *parameter, false)->offset;
    }
    parser->labels = NULL;
    function->body = parse_statement(parser);
    parser->symbols = outer;
}

// A variable of the program must be constant, so its name can stand for its first value.
static void parse_definition(struct parser *parser) {
    bool is_typedef = accept(parser, "typedef");
    const struct data_type *type = parse_type(parser);
    if (!type) give_up("'%s' is no type", *parser->token);
    if (accept(parser, ";")) return;
    struct field declared = parse_declarator(parser, type);
    if (is_typedef) {
        DECLARE(parser, declared.name, .type = declared.type);
        expect(parser, ";");
    } else if (accept(parser, "=")) {
        const struct node *value = NODE(CAST, {parse_until(parser, ";")}, .type = declared.type);
        DECLARE(parser, declared.name, .value = value);
    } else {
        parse_function(parser, declared);
    }
}

const struct function *parse_kernel(const char *source) {
    release(NULL);
    struct parser parser = {read_tokens(source)};
    declare_other_types(&parser);
    while (**parser.token) parse_definition(&parser);
    if (!parser.function) give_up("no kernel");
    return parser.function;
}
