// Replaces each call of printf with a list of items in private memory, and a call of builtins/printf.cl to record them.
#include "abi/printf.h"
#include "abi/printf_record.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/builtins/library.h"
#include "compiler/lower/passes.h"

struct list {
    struct job *job;
    LLVMValueRef items;
    unsigned count;
};

// The text of a string literal, or null.
static const char *literal_text(LLVMValueRef pointer) {
    LLVMValueRef text = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text)) return NULL;
    size_t length;
    const char *bytes = LLVMGetAsString(text, &length);
    return memchr(bytes, '\0', length) ? bytes : NULL;
}

// Moves `*format` past the next conversion that takes an argument, and returns its specifier, or 0 if there is none.
static char next_specifier(const char **format) {
    for (struct conversion conversion; find_conversion(*format, &conversion);) {
        *format = conversion.end;
        if (takes_argument(&conversion)) return conversion.specifier;
    }
    return 0;
}

// Whether a pointer is one of several literals. `depth` bounds the search, which may meet a loop.
static bool is_literal_choice(LLVMValueRef pointer, unsigned depth) {
    if (LLVMIsAGlobalVariable(pointer)) return literal_text(pointer) || LLVMIsNull(LLVMGetInitializer(pointer));
    if (!depth || (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))) return false;
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
        if (!is_literal_choice(LLVMGetOperand(pointer, i), depth - 1)) return false;
    return true;
}

// Also fills in the item's kind and bits. A struct, which nothing can print, arrives as a pointer.
static LLVMValueRef build_item_value(struct job *job, LLVMValueRef element, struct record_item *item) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef type = LLVMTypeOf(element), word = integer_type(job, 64);
    item->bits = 64;
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        item->bits = min_size(LLVMGetIntTypeWidth(type), 64);
        return LLVMBuildIntCast2(builder, element, word, false, "");
    }
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) {
        if (item->kind == ITEM_STRING)
            element = LLVMBuildPointerCast(builder, element, pointer_type(job, ADDRESS_PRIVATE), "");
        return LLVMBuildPtrToInt(builder, element, word, "");
    }
    item->kind = ITEM_REAL;
    return LLVMBuildBitCast(builder, LLVMBuildFPCast(builder, element, LLVMDoubleTypeInContext(job->context), ""), word,
                            "");
}

static void add_element(struct list *list, LLVMValueRef element, struct record_item item) {
    struct job *job = list->job;
    LLVMValueRef value = build_item_value(job, element, &item);
    uint64_t words[2];
    _Static_assert(sizeof words == sizeof item && offsetof(struct record_item, value) == 0, "a value, then constants");
    memcpy(words, &item, sizeof words);
    size_t offset = list->count++ * sizeof item;
    LLVMBuildStore(job->builder, value, build_field_address(job, list->items, offset));
    LLVMBuildStore(job->builder, integer(job, 64, words[1]),
                   build_field_address(job, list->items, offset + sizeof *words));
}

static void add_argument(struct list *list, LLVMValueRef argument, bool wants_string) {
    struct job *job = list->job;
    LLVMTypeRef type = LLVMTypeOf(argument);
    bool is_string = wants_string && LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    unsigned count = component_count(type);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef element =
            is_vector(type) ? LLVMBuildExtractElement(job->builder, argument, integer(job, 32, i), "") : argument;
        add_element(list, element,
                    (struct record_item){.kind = is_string ? ITEM_STRING : ITEM_INTEGER, .remaining = count - 1 - i});
    }
}

// The lifetime markers let the lists of a function's calls share their memory.
static void lower_call(struct job *job, LLVMValueRef call, LLVMValueRef writer) {
    enum { MAX_CHOICE_DEPTH = 4 };
    unsigned argument_count = LLVMGetNumArgOperands(call), item_count = 0;
    for (unsigned i = 0; i < argument_count; i++) item_count += component_count(LLVMTypeOf(LLVMGetOperand(call, i)));
    build_at_start(job, function_of(call));
    LLVMTypeRef type =
        LLVMArrayType2(integer_type(job, 64), item_count * sizeof(struct record_item) / sizeof(uint64_t));
    struct list list = {job, LLVMBuildAlloca(job->builder, type, "items")};

    build_before(job, call);
    build_intrinsic(job, "llvm.lifetime.start", LLVMTypeOf(list.items), &list.items, 1);
    const char *format = literal_text(LLVMGetOperand(call, 0));
    add_argument(&list, LLVMGetOperand(call, 0), true);
    for (unsigned i = 1; i < argument_count; i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        add_argument(&list, argument,
                     format ? next_specifier(&format) == 's' : is_literal_choice(argument, MAX_CHOICE_DEPTH));
    }
    LLVMValueRef arguments[] = {build_report_pointer(job), list.items, integer(job, 32, list.count)};
    LLVMValueRef result = build_call_to(job, writer, arguments, COUNT_OF(arguments));
    build_intrinsic(job, "llvm.lifetime.end", LLVMTypeOf(list.items), &list.items, 1);
    replace_instruction(call, result);
}

void lower_printf(struct job *job) {
    LLVMValueRef declaration = LLVMGetNamedFunction(job->module, "printf");
    if (!declaration) return;
    LLVMValueRef writer = stored_function(job, "__record_printf.pj.pN.j");
    FOR_EACH_USE (use, declaration) lower_call(job, LLVMGetUser(use), writer);
    LLVMDeleteFunction(declaration);
}
