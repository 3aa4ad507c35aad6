// Computes vloadN and vstoreN, and their forms that keep the data as halves. Each is one load or store of exactly N
// elements, with the alignment that the specification promises.
#include "compiler/lower/builtins/family.h"

struct access {
    bool stores, is_aligned, of_halves;
    unsigned width;
    enum rounding rounding;
};

static bool parse(const struct signature *signature, struct access *access) {
    const char *cursor = signature->name;
    *access = (struct access){.stores = take(&cursor, "vstore")};
    if (!access->stores && !take(&cursor, "vload")) return false;
    access->is_aligned = take(&cursor, "a_half");
    access->of_halves = access->is_aligned || take(&cursor, "_half");
    access->width = take_width(&cursor);
    if (access->stores && access->of_halves) access->rounding = take_rounding(&cursor, ROUND_NEAREST);
    if (*cursor || (access->width == 1 && !access->of_halves)) return false;
    if (!access->stores) return signature_fits(signature, "ip");
    return signature_fits(signature, access->of_halves ? "Fip" : "xip") &&
           signature->parameters[0].width == access->width;
}

static bool has(const struct signature *signature) { return parse(signature, &(struct access){0}); }

static LLVMValueRef build(const struct body *body) {
    struct access access;
    parse(body->signature, &access);
    LLVMBuilderRef builder = body->builder;
    LLVMContextRef context = body->job->context;
    unsigned last = body->signature->count - 1;

    enum scalar scalar = access.of_halves ? SCALAR_HALF : body->signature->parameters[last].scalar;
    LLVMTypeRef element = type_of_scalar(context, scalar);
    LLVMTypeRef type = with_components(element, access.width);
    unsigned stride = access.is_aligned && access.width == 3 ? 4 : access.width;
    unsigned alignment = element_bits(element) / 8 * (access.is_aligned ? stride : 1);
    LLVMValueRef offset = body->arguments[last - 1];
    LLVMValueRef address =
        LLVMBuildGEP2(builder, LLVMArrayType2(element, stride), body->arguments[last], &offset, 1, "");

    if (access.stores) {
        LLVMValueRef value = body->arguments[0];
        if (access.of_halves) value = build_narrowing(body, value, type, access.rounding);
        LLVMSetAlignment(LLVMBuildStore(builder, value, address), alignment);
        return NULL;
    }
    LLVMValueRef value = LLVMBuildLoad2(builder, type, address, "");
    LLVMSetAlignment(value, alignment);
    if (!access.of_halves) return value;
    return LLVMBuildFPExt(builder, value, type_like(type, SCALAR_FLOAT), "");
}

const struct family vload_family = {has, build};
