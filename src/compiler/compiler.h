// The compiler as the runtime sees it: text in, code and a description of kernels out.
//
// Every function may be called from any thread, also at once on the same module or executable, which never change.
// One that fails sets a reason (base/error.h); those that take a log also explain there, with line and column.
#pragma once

#include "abi/launch.h"
#include "base/error.h"
#include "base/text.h"

enum architecture { ARCHITECTURE_X86_64, ARCHITECTURE_NVPTX };

enum { MAX_CPU_WIDTH = 64 }; // work-items that the CPU runs side by side

// What code is generated for, and the language that its programs see.
struct target {
    enum architecture architecture;
    const char *extensions;     // OpenCL extensions and OpenCL C features that are defined, separated by spaces
    const char *api_extensions; // those that have no macro, though a pragma may name them; or null
    size_t stack_size;          // bytes that each work-item has for recursive calls
    unsigned sub_group_size;    // of every kernel: a warp, or the 32-bit lanes of a vector register
    // x86-64: LLVM's names
    const char *cpu, *cpu_features;
    bool checks_bounds; // kernels check their accesses: see docs/checking.md
    // NVPTX
    unsigned compute_capability; // 90 for 9.0; a card newer than LLVM knows gets the newest PTX that it can run
    unsigned cuda_version;       // of the installed driver, as 12040 for 12.4: it bounds the PTX version
};

// The first version of CUDA that knows a compute capability, or 0 if the compiler does not know it.
unsigned first_cuda_version(unsigned compute_capability);

// ---- Modules: portable IR from before built-ins are linked ----

enum module_kind { MODULE_OBJECT, MODULE_LIBRARY, MODULE_EXECUTABLE };

struct module;

struct header {
    const char *name, *source;
};

struct source {
    const char *text;
    size_t length;
    const struct header *headers; // found by #include before any file; of two with one name, the first
    size_t header_count;
};

// Compiles to a MODULE_OBJECT as clCompileProgram does, or to a MODULE_EXECUTABLE as clBuildProgram does. Fails with
// that call's codes: CL_INVALID_COMPILER_OPTIONS and CL_COMPILE_PROGRAM_FAILURE, or CL_INVALID_BUILD_OPTIONS and
// CL_BUILD_PROGRAM_FAILURE. Options may be null here and below.
cl_int module_compile(const struct target *target, const struct source *source, const char *options,
                      enum module_kind kind, struct text *log, struct module **module);

// Links as clLinkProgram does, to a library if the options say so. Fails with CL_INVALID_LINKER_OPTIONS or
// CL_LINK_PROGRAM_FAILURE.
cl_int module_link(const struct target *target, struct module *const *inputs, size_t count, const char *options,
                   struct text *log, struct module **module);

// Checks clLinkProgram's options without linking.
cl_int check_link_options(const struct target *target, const char *string);

enum module_kind module_kind(const struct module *module);
void module_free(struct module *module);

// ---- Executables: a whole program, checked and described ----

enum argument_kind {
    ARGUMENT_VALUE,
    ARGUMENT_GLOBAL,
    ARGUMENT_CONSTANT,
    ARGUMENT_LOCAL,
    ARGUMENT_IMAGE,
    ARGUMENT_SAMPLER
};

struct argument_description {
    enum argument_kind kind;
    uint32_t offset, size;      // in the argument block; a value's size is the one that clSetKernelArg must be given
    uint32_t pointee_alignment; // that the code assumes of a global or constant pointer; 0 if unknown
    bool may_write;             // false only for a pointer through which the kernel provably never stores
    bool is_integer;            // a value that is one integer
    bool may_be_value; // 8 bytes of a foreign kernel, described as a global pointer though they may be anything
    const char *name, *type_name;
    cl_kernel_arg_type_qualifier type_qualifier;
    cl_kernel_arg_access_qualifier access; // these two of an image
    cl_mem_object_type image_type;
};

struct kernel_description {
    const char *name;
    const char *attributes; // as CL_KERNEL_ATTRIBUTES gives them
    const struct argument_description *arguments;
    uint32_t argument_count;
    uint32_t block_size;        // of the argument block
    uint32_t required_size[3];  // reqd_work_group_size, or zeros
    size_t local_memory;        // bytes of the `local` variables that it reaches
    bool needs_uniform_groups;  // its local size has to divide its global size
    bool uses_variables;        // it needs the program's variable_block
    bool has_argument_info;     // whether clGetKernelArgInfo may answer
    bool needs_report;          // it prints or may fault: see struct kernel_report
    bool has_assembly;          // it holds inline PTX, which only the device's assembler can check
    bool has_independent_items; // it has no local memory, barrier, fence, atomic or exchange
    bool has_remarks;           // generating its code tells the log how it was vectorised
    bool finds_pointers;        // it may use a pointer that is not derived from an argument
    bool has_hidden_effects;    // it may touch memory that its arguments do not lead to
    // It is CUDA's code, and has no launch_info. Its last argument is not one of its own parameters: that is a local
    // one, the dynamic shared memory, which the application need not set or count.
    bool is_foreign;
    uint32_t max_group_size; // of a foreign kernel, whose code cannot be made to fit a larger group; otherwise 0
};

// A function of the application's that the program calls, or one that it has forgotten to define.
struct import {
    char *name;
    char *position; // of a call, as a line of the log opens
    char *obstacle; // why its type is not one that C shares, or ""
};

// The program-scope and static variables, and the constants whose addresses they may hold. All kernels share it.
struct variable_block {
    char *content; // its initial bytes, or null if the program needs no block
    size_t size, alignment;
    size_t global_size; // of the variables that can change
    size_t *addresses;  // offsets of the 64-bit words in `content` to which the block's own address has to be added
    size_t address_count;
};

struct executable {
    const struct kernel_description *kernels; // in the order of the source
    size_t kernel_count;
    bool has_constructor; // one more kernel follows those, which has to run once before any of them
    struct variable_block variables;
    struct import *imports; // code can be generated only if none has an obstacle, and only for the CPU
    size_t import_count;
};

// Checks everything about a module that can be wrong short of assembling it. It keeps no pointer to `module`, but one
// to `target`. Fails with CL_BUILD_PROGRAM_FAILURE.
cl_int executable_create(const struct target *target, const struct module *module, struct text *log,
                         struct executable **executable);
void executable_free(struct executable *executable);

// Whether a program that declares a function of this name, and does not define it, imports it.
bool is_import_name(const char *name);

// ---- Code: one kernel, for launches of which some facts are known ----

enum { MAX_IMAGE_FACTS = 16, MAX_INTEGER_FACTS = 24, FACT_ALIGNMENT = 16 };

// What may differ from one launch to the next, and so is assumed only of a kernel that has been watched for a while.
enum strong_fact {
    FACT_SEPARATE, // no memory that it may write through one argument can be reached through another
    FACT_ALIGNED,  // each global and constant pointer is a multiple of FACT_ALIGNMENT
    FACT_DIMENSIONS,
    FACT_GLOBAL_SIZE,                    // one for each dimension
    FACT_INTEGER = FACT_GLOBAL_SIZE + 3, // one for each of the first integer arguments, extended with zeros
    STRONG_FACT_COUNT = FACT_INTEGER + MAX_INTEGER_FACTS,
};

// What helps some kernels and harms others, so that only a measurement can choose. The GPU alone has a use for them.
enum tactic {
    TACTIC_NONE,
    TACTIC_UNROLL, // small loops are unrolled further
    // Each block runs merged_groups() neighbouring work-groups in turn, so the launch has to have that many times fewer
    // in its first dimension. It needs the global size there, and a kernel that has independent items.
    TACTIC_MERGE,
};

// For so many work-groups in the first dimension. 1 if they cannot be shared out evenly.
static inline unsigned merged_groups(uint64_t groups) {
    static const unsigned CHOICES[] = {4, 5, 3, 2};
    for (size_t i = 0; groups && i < COUNT_OF(CHOICES); i++)
        if (groups % CHOICES[i] == 0) return CHOICES[i];
    return 1;
}

static inline bool has_tactics(const struct target *target) { return target->architecture == ARCHITECTURE_NVPTX; }

// They need the facts `local_size`, `small_range` and `uniform_groups`, and change no bit of a defined result.
struct strong_facts {
    uint32_t known; // a bit for each
    enum tactic tactic;
    uint64_t values[STRONG_FACT_COUNT]; // 0 for one that is not known, or has no value
};

static inline bool is_known(const struct strong_facts *facts, enum strong_fact fact) {
    return facts->known >> fact & 1;
}

// All zeros is the general kernel. Facts are compared and hashed as bytes.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
struct launch_facts {
    uint32_t local_size[3]; // or zeros
    bool zero_offset;       // the global offset is zero
    bool small_range;       // each piece is one grid, and offset plus size is below 2^31 in each dimension
    bool uniform_groups;    // the piece starts the range, and its work-groups have the enqueued size
    bool streams;           // it writes more than the cache could keep for the next command, and not over its inputs
    uint16_t images[MAX_IMAGE_FACTS]; // the formats and states of the first image and sampler arguments, or zeros
    struct strong_facts strong;
};
#pragma GCC diagnostic pop
_Static_assert(sizeof(struct strong_facts) == sizeof(uint64_t[1 + STRONG_FACT_COUNT]), "facts have no padding");

struct kernel_code {
    struct blob image;   // terminated PTX, or an ELF object
    char *entry;         // the symbol: the kernel's own name wherever PTX allows it
    size_t private_size; // bytes of private memory for each work-item, as far as the compiler knows
    uint64_t cost;       // an upper bound of the instructions of one work-item, or 0 if its loops have none
    // NVPTX
    size_t stack_size;    // bytes of call stack that each thread needs beyond what ptxas can work out; usually 0
    size_t local_prefix;  // bytes at the start of dynamic shared memory that hold `local` variables too large to be
                          // static; the offsets of local arguments count from its end. A multiple of LOCAL_ALIGNMENT
    bool may_start_early; // it touches no memory until the kernel before it in its stream has ended
    // x86-64
    size_t scratch_size, scratch_per_item; // see group_function
    size_t scratch_alignment, local_size;  // `local` variables start at the first address in scratch that is so aligned
    size_t frame_size;                     // an upper bound of the thread's stack that a call uses
    // The code has a HOST_TABLE with room for the first `import_count` imports. Their addresses differ between
    // processes, so the runtime adds them for the loader alone.
    size_t import_count;
    host_function *const *imports;
};

// Fails with CL_BUILD_PROGRAM_FAILURE.
cl_int executable_generate(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                           struct text *log, struct kernel_code *code);
void kernel_code_free(struct kernel_code *code);

// Generates PTX that takes no launch_info, for CUDA programs. The kernel must need no report, variables or images.
cl_int executable_export(const struct executable *executable, size_t kernel, struct text *log,
                         struct kernel_code *code);

// Appends what a finished kernel printed. It trusts nothing in the report, which the kernel could have overwritten.
void report_format(const struct kernel_report *report, size_t capacity, struct text *output);
