// What the files of the checking mode share. Each pointer is accompanied by its origin, in registers and through calls,
// and by an entry in a table while it is in memory, as in Nagarakatte et al., "SoftBound: Highly Compatible and
// Complete Spatial Memory Safety for C" (2009).
#pragma once

#include "abi/checking.h"
#include "compiler/ir/map.h"
#include "compiler/ir/vector.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

// Each function of the program's own has this attribute, whose value is its name in the source.
#define ATTRIBUTE_CHECKED "weft-checked"

// The program names a variable only through a call of a function whose name starts so, and that stands for its address.
#define VARIABLE_MARKER "weft.variable."
enum { MARKER_ADDRESS, MARKER_SIZE, MARKER_NAME, MARKER_OPERANDS };

// A struct origin, as three i64.
enum { ORIGIN_WORDS = 3 };
struct origin_value {
    LLVMValueRef start, size, name;
};

struct checker {
    struct job *job;
    const struct lowered_kernel *kernel;
    struct map origins;    // by pointer
    struct map slots;      // by call: where the callee has kept the origins of the pointers in its result
    bool keeps_pointers;   // some function stores one
    LLVMValueRef test;     // the function that tests an access
    LLVMValueRef function; // the one being worked on, and three of its values:
    LLVMValueRef item;     // the work-item's global linear id
    LLVMValueRef result_slot, recalled;
};

static inline bool is_checked(LLVMValueRef function) {
    return function && LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, ATTRIBUTE_CHECKED,
                                                     strlen(ATTRIBUTE_CHECKED));
}

static inline bool is_pointer(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind; }

// ---- origins.c: building, where the job's builder stands ----

// Of a pointer, or of an unsigned integer.
LLVMValueRef build_word(struct job *job, LLVMValueRef value);

// The address of a constant string, as a word.
LLVMValueRef build_text(struct job *job, const char *text);

// Makes words of the arguments. `result` is null for a routine that has none.
LLVMValueRef build_routine_call(struct job *job, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                unsigned count);

// ---- origins.c: these move the builder ----

struct origin_value origin_of(struct checker *checker, LLVMValueRef pointer);
void set_origin(struct checker *checker, LLVMValueRef pointer, struct origin_value origin);
bool holds_pointers(LLVMTypeRef type);

// Of an alloca or a `byval` parameter. Zero for any other value.
size_t private_size(struct job *job, LLVMValueRef pointer);

// Notes, before an instruction, the origins of the pointers in a value that is going to an address.
void keep_origins(struct checker *checker, LLVMValueRef before, LLVMValueRef address, LLVMValueRef value);

// ---- calls.c ----

// Gives each checked function but the kernel further parameters, for which pass_origins later supplies the arguments.
void add_parameters(struct checker *checker);
void enter_function(struct checker *checker, LLVMValueRef function);
void pass_origins(struct checker *checker, LLVMValueRef call);
