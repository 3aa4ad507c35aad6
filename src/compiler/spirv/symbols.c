// The names, linkage and attributes of functions and program-scope variables.
#include "compiler/ir/dialect.h"
#include "compiler/spirv/reader.h"

// Producers export helpers of their own under these, which no other module imports.
static bool is_reserved(const char *name) { return starts_with(name, "llvm.") || starts_with(name, PRIVATE_PREFIX); }

bool is_imported(const struct entity *entity) {
    struct option_word linkage = setting_of(entity, SETTING_LINKAGE);
    return linkage.is_given && linkage.value == SpvLinkageTypeImport;
}

void set_public_name(struct reader *reader, LLVMValueRef symbol, const char *name) {
    ENSURE(reader, *name && !is_reserved(name), "the name '%s' is reserved", name);
    set_value_name(symbol, name);
    ENSURE(reader, !strcmp(value_name(symbol), name), "the name '%s' is taken", name);
}

void link_symbol(struct reader *reader, const struct entity *entity, LLVMValueRef symbol) {
    struct option_word linkage = setting_of(entity, SETTING_LINKAGE);
    const char *name = entity->decorations.link_name;
    ENSURE(reader, linkage.value <= SpvLinkageTypeLinkOnceODR, "linkage type %u is unknown", linkage.value);
    if (is_imported(entity) || (linkage.is_given && !is_reserved(name))) {
        set_public_name(reader, symbol, name);
        // The linker would drop a `linkonce` definition that only a later module uses.
        if (linkage.value == SpvLinkageTypeLinkOnceODR) LLVMSetLinkage(symbol, LLVMWeakODRLinkage);
        return;
    }
    LLVMSetLinkage(symbol, LLVMInternalLinkage);
    set_value_name(symbol,
                   job_format(reader->job, PRIVATE_PREFIX "%s.%u", entity->name ? entity->name : "", entity->id));
}

// But for the last, those that Clang gives every function.
void set_function_attributes(struct reader *reader, LLVMValueRef function) {
    struct job *job = reader->job;
    add_attribute(job, function, LLVMAttributeFunctionIndex, "convergent", 0);
    add_attribute(job, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    set_string_attribute(function, "no-trapping-math", "true");
    if (reader->options->flags & OPTION_FLUSH_DENORMALS && capabilities_of(job)->flushes_denormals)
        set_string_attribute(function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
    set_string_attribute(function, ATTRIBUTE_ANY_BLOCK_ORDER, "");
}
