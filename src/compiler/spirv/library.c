// The instruction set OpenCL.std, as calls of the OpenCL C functions that it stands for.
#include "compiler/spirv/reader.h"

#include <spirv/unified1/OpenCL.std.h>

// A pattern has a letter for each operand, which relates its type to the result's:
//   f  the same, of reals                    i  as many `int`s                 p  a pointer to the same
//   s  the same, of signed integers          n  unsigned, of the same size     q  a pointer to as many `int`s
//   u  the same, of unsigned integers        h  signed, of half the size
//   x  the same, of any numbers              l  unsigned, of half the size
struct function {
    const char *name, *pattern;
    LLVMValueRef (*compute)(struct reader *reader, const struct function *function); // null if the pattern says it all
};

enum { MAX_OPERANDS = 3 };

// ---- Functions of numbers ----

// Producers pass a scalar where OpenCL C takes one for all the components.
static LLVMValueRef next_spread(struct reader *reader, LLVMTypeRef type) {
    struct operand operand = next_operand(reader);
    if (operand.type->llvm == type) return operand.value;
    ENSURE(reader, operand.type->llvm == scalar_of(type), "%%%u has the wrong type", operand.entity->id);
    return build_broadcast(reader->job, operand.value, component_count(type));
}

static struct argument next_argument(struct reader *reader, char letter, LLVMTypeRef type) {
    ENSURE(reader,
           strchr("fpqi", letter) ? holds_reals(type)
           : strchr("xn", letter) ? holds_reals(type) || holds_integers(type)
                                  : holds_integers(type),
           "the result has the wrong type");
    unsigned bits = component_bits(reader, type);
    if (strchr("iq", letter)) type = integers_shaped(reader, 32, type);
    if (strchr("nhl", letter)) type = integers_shaped(reader, letter == 'n' ? bits : bits / 2, type);
    if (strchr("pq", letter)) return pointer_argument(reader, next_pointer(reader), type, SIGNED);
    return number_argument(reader, next_spread(reader, type), strchr("unl", letter) ? UNSIGNED : SIGNED);
}

static LLVMValueRef call_on(struct reader *reader, const struct function *function, LLVMTypeRef type,
                            LLVMTypeRef result) {
    struct argument arguments[MAX_OPERANDS];
    unsigned count = strlen(function->pattern);
    for (unsigned i = 0; i < count; i++) arguments[i] = next_argument(reader, function->pattern[i], type);
    LLVMValueRef call = with_fast_math(reader, call_builtin(reader, function->name, result, arguments, count));
    return strpbrk(function->pattern, "pq") ? call : as_pure(reader, call);
}

static LLVMTypeRef peek_type(struct reader *reader) {
    LLVMTypeRef type = next_entity(reader, ENTITY_VALUE)->type->llvm;
    reader->at--;
    return type;
}

// The operands' type is not the result's.
static LLVMValueRef measure(struct reader *reader, const struct function *function) {
    LLVMTypeRef type = peek_type(reader);
    bool is_exponent = !strcmp(function->name, "ilogb");
    return call_on(reader, function, type, is_exponent ? integers_shaped(reader, 32, type) : scalar_of(type));
}

static LLVMValueRef shuffle(struct reader *reader, const struct function *function) {
    struct argument arguments[MAX_OPERANDS];
    LLVMTypeRef type = peek_type(reader);
    unsigned count = strlen(function->pattern);
    for (unsigned i = 0; i < count; i++) arguments[i] = next_argument(reader, 'x', type);
    arguments[count] = next_argument(reader, 'n', reader->type);
    LLVMTypeRef result = with_components(scalar_of(type), component_count(reader->type));
    return as_pure(reader, call_builtin(reader, function->name, result, arguments, count + 1));
}

// ---- Memory ----

static const char *name_with_width(struct reader *reader, const struct function *function, LLVMTypeRef type) {
    return is_vector(type) ? job_format(reader->job, "%s%u", function->name, component_count(type)) : function->name;
}

static struct argument next_elements(struct reader *reader, const struct function *function, LLVMTypeRef type) {
    bool of_halves = strstr(function->name, "half");
    LLVMTypeRef element = of_halves ? LLVMHalfTypeInContext(reader->job->context) : scalar_of(type);
    return pointer_argument(reader, next_pointer(reader), element, SIGNED);
}

static LLVMValueRef load(struct reader *reader, const struct function *function) {
    LLVMTypeRef type = reader->type;
    struct argument offset = number_argument(reader, next_integer(reader, 64), UNSIGNED);
    struct argument elements = next_elements(reader, function, type);
    ENSURE(reader, !has_operand(reader) || next_word(reader) == component_count(type), "the result has another length");
    if (strstr(function->name, "half"))
        type = with_components(LLVMFloatTypeInContext(reader->job->context), component_count(type));
    return CALL_BUILTIN(reader, name_with_width(reader, function, type), type, offset, elements);
}

static LLVMValueRef store(struct reader *reader, const struct function *function) {
    struct argument data = number_argument(reader, next_operand(reader).value, SIGNED);
    struct argument offset = number_argument(reader, next_integer(reader, 64), UNSIGNED);
    LLVMTypeRef type = LLVMTypeOf(data.value);
    struct argument elements = next_elements(reader, function, type);
    const char *rounding = has_operand(reader) ? rounding_suffix(reader, next_word(reader)) : "";
    const char *name = job_format(reader->job, "%s%s", name_with_width(reader, function, type), rounding);
    return CALL_BUILTIN(reader, name, LLVMVoidTypeInContext(reader->job->context), data, offset, elements);
}

// What is fetched does not depend on the type of the elements, only how much.
static LLVMValueRef prefetch(struct reader *reader, const struct function *function) {
    struct job *job = reader->job;
    struct operand pointer = next_pointer(reader);
    LLVMValueRef size = integer(job, 64, size_of_type(job, pointee_of(reader, pointer.type)->llvm));
    LLVMValueRef bytes = LLVMBuildMul(reader->builder, next_integer(reader, 64), size, "");
    return CALL_BUILTIN(reader, function->name, LLVMVoidTypeInContext(job->context),
                        pointer_argument(reader, pointer, integer_type(job, 8), UNSIGNED),
                        number_argument(reader, bytes, UNSIGNED));
}

static LLVMValueRef print(struct reader *reader, const struct function *function) {
    LLVMTypeRef text = pointer_type(reader->job, ADDRESS_GLOBAL);
    LLVMValueRef *arguments = job_allocate(reader->job, reader->end - reader->at + 1, sizeof *arguments);
    unsigned count = 0;
    arguments[count++] = next_value(reader, text);
    while (has_operand(reader)) {
        struct operand operand = next_operand(reader);
        ENSURE(reader, !is_aggregate(operand.type->llvm), "%%%u cannot be printed", operand.entity->id);
        arguments[count++] = operand.value;
    }
    return call_symbol(reader, function->name, LLVMFunctionType(integer_type(reader->job, 32), &text, 1, true),
                       arguments, count);
}

// ---- The set ----

static const struct function FUNCTIONS[] = {
    [OpenCLstd_Acos] = {"acos", "f"},
    [OpenCLstd_Acosh] = {"acosh", "f"},
    [OpenCLstd_Acospi] = {"acospi", "f"},
    [OpenCLstd_Asin] = {"asin", "f"},
    [OpenCLstd_Asinh] = {"asinh", "f"},
    [OpenCLstd_Asinpi] = {"asinpi", "f"},
    [OpenCLstd_Atan] = {"atan", "f"},
    [OpenCLstd_Atan2] = {"atan2", "ff"},
    [OpenCLstd_Atanh] = {"atanh", "f"},
    [OpenCLstd_Atanpi] = {"atanpi", "f"},
    [OpenCLstd_Atan2pi] = {"atan2pi", "ff"},
    [OpenCLstd_Cbrt] = {"cbrt", "f"},
    [OpenCLstd_Ceil] = {"ceil", "f"},
    [OpenCLstd_Copysign] = {"copysign", "ff"},
    [OpenCLstd_Cos] = {"cos", "f"},
    [OpenCLstd_Cosh] = {"cosh", "f"},
    [OpenCLstd_Cospi] = {"cospi", "f"},
    [OpenCLstd_Erfc] = {"erfc", "f"},
    [OpenCLstd_Erf] = {"erf", "f"},
    [OpenCLstd_Exp] = {"exp", "f"},
    [OpenCLstd_Exp2] = {"exp2", "f"},
    [OpenCLstd_Exp10] = {"exp10", "f"},
    [OpenCLstd_Expm1] = {"expm1", "f"},
    [OpenCLstd_Fabs] = {"fabs", "f"},
    [OpenCLstd_Fdim] = {"fdim", "ff"},
    [OpenCLstd_Floor] = {"floor", "f"},
    [OpenCLstd_Fma] = {"fma", "fff"},
    [OpenCLstd_Fmax] = {"fmax", "ff"},
    [OpenCLstd_Fmin] = {"fmin", "ff"},
    [OpenCLstd_Fmod] = {"fmod", "ff"},
    [OpenCLstd_Fract] = {"fract", "fp"},
    [OpenCLstd_Frexp] = {"frexp", "fq"},
    [OpenCLstd_Hypot] = {"hypot", "ff"},
    [OpenCLstd_Ilogb] = {"ilogb", "f", measure},
    [OpenCLstd_Ldexp] = {"ldexp", "fi"},
    [OpenCLstd_Lgamma] = {"lgamma", "f"},
    [OpenCLstd_Lgamma_r] = {"lgamma_r", "fq"},
    [OpenCLstd_Log] = {"log", "f"},
    [OpenCLstd_Log2] = {"log2", "f"},
    [OpenCLstd_Log10] = {"log10", "f"},
    [OpenCLstd_Log1p] = {"log1p", "f"},
    [OpenCLstd_Logb] = {"logb", "f"},
    [OpenCLstd_Mad] = {"mad", "fff"},
    [OpenCLstd_Maxmag] = {"maxmag", "ff"},
    [OpenCLstd_Minmag] = {"minmag", "ff"},
    [OpenCLstd_Modf] = {"modf", "fp"},
    [OpenCLstd_Nan] = {"nan", "n"},
    [OpenCLstd_Nextafter] = {"nextafter", "ff"},
    [OpenCLstd_Pow] = {"pow", "ff"},
    [OpenCLstd_Pown] = {"pown", "fi"},
    [OpenCLstd_Powr] = {"powr", "ff"},
    [OpenCLstd_Remainder] = {"remainder", "ff"},
    [OpenCLstd_Remquo] = {"remquo", "ffq"},
    [OpenCLstd_Rint] = {"rint", "f"},
    [OpenCLstd_Rootn] = {"rootn", "fi"},
    [OpenCLstd_Round] = {"round", "f"},
    [OpenCLstd_Rsqrt] = {"rsqrt", "f"},
    [OpenCLstd_Sin] = {"sin", "f"},
    [OpenCLstd_Sincos] = {"sincos", "fp"},
    [OpenCLstd_Sinh] = {"sinh", "f"},
    [OpenCLstd_Sinpi] = {"sinpi", "f"},
    [OpenCLstd_Sqrt] = {"sqrt", "f"},
    [OpenCLstd_Tan] = {"tan", "f"},
    [OpenCLstd_Tanh] = {"tanh", "f"},
    [OpenCLstd_Tanpi] = {"tanpi", "f"},
    [OpenCLstd_Tgamma] = {"tgamma", "f"},
    [OpenCLstd_Trunc] = {"trunc", "f"},
    [OpenCLstd_Half_cos] = {"half_cos", "f"},
    [OpenCLstd_Half_divide] = {"half_divide", "ff"},
    [OpenCLstd_Half_exp] = {"half_exp", "f"},
    [OpenCLstd_Half_exp2] = {"half_exp2", "f"},
    [OpenCLstd_Half_exp10] = {"half_exp10", "f"},
    [OpenCLstd_Half_log] = {"half_log", "f"},
    [OpenCLstd_Half_log2] = {"half_log2", "f"},
    [OpenCLstd_Half_log10] = {"half_log10", "f"},
    [OpenCLstd_Half_powr] = {"half_powr", "ff"},
    [OpenCLstd_Half_recip] = {"half_recip", "f"},
    [OpenCLstd_Half_rsqrt] = {"half_rsqrt", "f"},
    [OpenCLstd_Half_sin] = {"half_sin", "f"},
    [OpenCLstd_Half_sqrt] = {"half_sqrt", "f"},
    [OpenCLstd_Half_tan] = {"half_tan", "f"},
    [OpenCLstd_Native_cos] = {"native_cos", "f"},
    [OpenCLstd_Native_divide] = {"native_divide", "ff"},
    [OpenCLstd_Native_exp] = {"native_exp", "f"},
    [OpenCLstd_Native_exp2] = {"native_exp2", "f"},
    [OpenCLstd_Native_exp10] = {"native_exp10", "f"},
    [OpenCLstd_Native_log] = {"native_log", "f"},
    [OpenCLstd_Native_log2] = {"native_log2", "f"},
    [OpenCLstd_Native_log10] = {"native_log10", "f"},
    [OpenCLstd_Native_powr] = {"native_powr", "ff"},
    [OpenCLstd_Native_recip] = {"native_recip", "f"},
    [OpenCLstd_Native_rsqrt] = {"native_rsqrt", "f"},
    [OpenCLstd_Native_sin] = {"native_sin", "f"},
    [OpenCLstd_Native_sqrt] = {"native_sqrt", "f"},
    [OpenCLstd_Native_tan] = {"native_tan", "f"},
    [OpenCLstd_SAbs] = {"abs", "s"},
    [OpenCLstd_SAbs_diff] = {"abs_diff", "ss"},
    [OpenCLstd_SAdd_sat] = {"add_sat", "ss"},
    [OpenCLstd_UAdd_sat] = {"add_sat", "uu"},
    [OpenCLstd_SHadd] = {"hadd", "ss"},
    [OpenCLstd_UHadd] = {"hadd", "uu"},
    [OpenCLstd_SRhadd] = {"rhadd", "ss"},
    [OpenCLstd_URhadd] = {"rhadd", "uu"},
    [OpenCLstd_SClamp] = {"clamp", "sss"},
    [OpenCLstd_UClamp] = {"clamp", "uuu"},
    [OpenCLstd_Clz] = {"clz", "u"},
    [OpenCLstd_Ctz] = {"ctz", "u"},
    [OpenCLstd_SMad_hi] = {"mad_hi", "sss"},
    [OpenCLstd_UMad_sat] = {"mad_sat", "uuu"},
    [OpenCLstd_SMad_sat] = {"mad_sat", "sss"},
    [OpenCLstd_SMax] = {"max", "ss"},
    [OpenCLstd_UMax] = {"max", "uu"},
    [OpenCLstd_SMin] = {"min", "ss"},
    [OpenCLstd_UMin] = {"min", "uu"},
    [OpenCLstd_SMul_hi] = {"mul_hi", "ss"},
    [OpenCLstd_Rotate] = {"rotate", "uu"},
    [OpenCLstd_SSub_sat] = {"sub_sat", "ss"},
    [OpenCLstd_USub_sat] = {"sub_sat", "uu"},
    [OpenCLstd_U_Upsample] = {"upsample", "ll"},
    [OpenCLstd_S_Upsample] = {"upsample", "hl"},
    [OpenCLstd_Popcount] = {"popcount", "u"},
    [OpenCLstd_SMad24] = {"mad24", "sss"},
    [OpenCLstd_UMad24] = {"mad24", "uuu"},
    [OpenCLstd_SMul24] = {"mul24", "ss"},
    [OpenCLstd_UMul24] = {"mul24", "uu"},
    [OpenCLstd_UAbs] = {"abs", "u"},
    [OpenCLstd_UAbs_diff] = {"abs_diff", "uu"},
    [OpenCLstd_UMul_hi] = {"mul_hi", "uu"},
    [OpenCLstd_UMad_hi] = {"mad_hi", "uuu"},
    [OpenCLstd_FClamp] = {"clamp", "fff"},
    [OpenCLstd_Degrees] = {"degrees", "f"},
    [OpenCLstd_FMax_common] = {"max", "ff"},
    [OpenCLstd_FMin_common] = {"min", "ff"},
    [OpenCLstd_Mix] = {"mix", "fff"},
    [OpenCLstd_Radians] = {"radians", "f"},
    [OpenCLstd_Step] = {"step", "ff"},
    [OpenCLstd_Smoothstep] = {"smoothstep", "fff"},
    [OpenCLstd_Sign] = {"sign", "f"},
    [OpenCLstd_Cross] = {"cross", "ff"},
    [OpenCLstd_Distance] = {"distance", "ff", measure},
    [OpenCLstd_Length] = {"length", "f", measure},
    [OpenCLstd_Normalize] = {"normalize", "f"},
    [OpenCLstd_Fast_distance] = {"fast_distance", "ff", measure},
    [OpenCLstd_Fast_length] = {"fast_length", "f", measure},
    [OpenCLstd_Fast_normalize] = {"fast_normalize", "f"},
    [OpenCLstd_Bitselect] = {"bitselect", "xxx"},
    [OpenCLstd_Select] = {"select", "xxn"},
    [OpenCLstd_Vloadn] = {"vload", .compute = load},
    [OpenCLstd_Vstoren] = {"vstore", .compute = store},
    [OpenCLstd_Vload_half] = {"vload_half", .compute = load},
    [OpenCLstd_Vload_halfn] = {"vload_half", .compute = load},
    [OpenCLstd_Vstore_half] = {"vstore_half", .compute = store},
    [OpenCLstd_Vstore_half_r] = {"vstore_half", .compute = store},
    [OpenCLstd_Vstore_halfn] = {"vstore_half", .compute = store},
    [OpenCLstd_Vstore_halfn_r] = {"vstore_half", .compute = store},
    [OpenCLstd_Vloada_halfn] = {"vloada_half", .compute = load},
    [OpenCLstd_Vstorea_halfn] = {"vstorea_half", .compute = store},
    [OpenCLstd_Vstorea_halfn_r] = {"vstorea_half", .compute = store},
    [OpenCLstd_Shuffle] = {"shuffle", "x", shuffle},
    [OpenCLstd_Shuffle2] = {"shuffle2", "xx", shuffle},
    [OpenCLstd_Printf] = {"printf", .compute = print},
    [OpenCLstd_Prefetch] = {"prefetch", .compute = prefetch},
};

static void read_extended(struct reader *reader) {
    begin_result(reader);
    const struct entity *set = next_id(reader);
    if (set->kind == ENTITY_REMARKS) {
        skip_operands(reader);
        return;
    }
    ENSURE(reader, set->kind == ENTITY_LIBRARY, "%%%u is not an instruction set", set->id);
    ENSURE(reader, reader->body.label, "it belongs in a block");
    uint32_t number = next_word(reader);
    ENSURE(reader, number < COUNT_OF(FUNCTIONS) && FUNCTIONS[number].name, "OpenCL.std has no instruction %u", number);
    const struct function *function = &FUNCTIONS[number];
    finish_result(reader, function->compute ? function->compute(reader, function)
                                            : call_on(reader, function, reader->type, reader->type));
}

const struct instruction LIBRARY_INSTRUCTIONS[] = {
    {OP(ExtInst), .read = read_extended, ANYWHERE},
    {0},
};
