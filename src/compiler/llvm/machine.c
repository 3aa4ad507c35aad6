// Chooses LLVM's back end, processor and PTX version for a target.
#include "compiler/llvm/machine.h"

#include <limits.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <pthread.h>

// LLVM's command line belongs to the process, so each option has to suit both back ends.
static const char *const LLVM_OPTIONS[] = {
    "weft",
    // Reading bitcode would verify it every time.
    "-disable-auto-upgrade-debug-info",
    // For O3 alone, which is the GPU's pipeline. Full unrolling is what turns private arrays into registers.
    "-unroll-threshold-aggressive=3000",
    // Other loops are unrolled only if they are small, and only four times: ptxas goes further where that pays, and a
    // loop of a few iterations does not spend them all in a serial remainder.
    "-unroll-partial-threshold=200",
    "-unroll-max-count=4",
    "-unroll-remainder",
    // For x86 alone. After instruction selection it would fold a masked load into any instruction with the same mask,
    // even a shuffle, which reads all of its operand and faults on the lanes that were masked off.
    "-disable-spill-fusing",
    // On a long chain of switches, copying their jumps makes joining registers take time that grows with its square.
    "-disable-early-taildup",
    // Below this many blocks, preparing a function for instruction selection starts over after each change.
    "-cgpp-huge-func=500",
    // The assemblers of CUDA 12.8 to 13.0 fuse mul.rn.f32x2 with add.rn.f32x2, which must each round.
    "-nvptx-no-f32x2",
    // Conversions between reals and 128-bit integers would call a library, which the GPU does not have.
    "-expand-fp-convert-bits=64",
};

// The first CUDA version that accepts each PTX version, newest first.
static const struct {
    unsigned cuda, ptx;
} PTX_VERSIONS[] = {
    {13000, 90}, {12090, 88}, {12080, 87}, {12070, 86}, {12050, 85}, {12040, 84}, {12030, 83}, {12020, 82}, {12010, 81},
    {12000, 80}, {11080, 78}, {11070, 77}, {11060, 76}, {11050, 75}, {11040, 74}, {11030, 73}, {11020, 72}, {11010, 71},
    {11000, 70}, {10020, 65}, {10010, 64}, {10000, 63}, {9020, 62},  {9010, 61},  {9000, 60},
};

// The first PTX version that names each architecture, newest first. Later cards run an earlier one's PTX.
static const struct {
    unsigned sm, ptx;
} ARCHITECTURES[] = {
    {121, 88}, {120, 87}, {110, 90}, {103, 88}, {100, 86}, {90, 78}, {89, 78}, {87, 74}, {86, 71}, {80, 70},
    {75, 63},  {72, 61},  {70, 60},  {62, 50},  {61, 50},  {60, 50}, {53, 42}, {52, 41}, {50, 40},
};

unsigned first_cuda_version(unsigned compute_capability) {
    unsigned ptx = UINT_MAX, cuda = 0;
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (ARCHITECTURES[i].sm == compute_capability) ptx = ARCHITECTURES[i].ptx;
    for (size_t i = 0; i < COUNT_OF(PTX_VERSIONS) && PTX_VERSIONS[i].ptx >= ptx; i++) cuda = PTX_VERSIONS[i].cuda;
    return cuda;
}

static void set_options(void) { LLVMParseCommandLineOptions(COUNT_OF(LLVM_OPTIONS), LLVM_OPTIONS, NULL); }

void machine_set_options(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_options);
}

static void initialize_x86(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

static void initialize_nvptx(void) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

// LLVM's list of back ends has no lock of its own.
static void initialize_once(pthread_once_t *once, void (*initialize)(void)) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    machine_set_options();
    pthread_mutex_lock(&lock);
    pthread_once(once, initialize);
    pthread_mutex_unlock(&lock);
}

static void machine_initialize_x86(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    initialize_once(&once, initialize_x86);
}

static LLVMTargetMachineRef create(struct job *job, const char *triple, const char *cpu, const char *features,
                                   LLVMRelocMode relocation, LLVMCodeModel model) {
    LLVMTargetRef back_end;
    if (LLVMGetTargetFromTriple(triple, &back_end, NULL)) job_fail(job, NULL, "LLVM has no back end for %s", triple);
    return LLVMCreateTargetMachine(back_end, triple, cpu, features, LLVMCodeGenLevelAggressive, relocation, model);
}

// The newest that the driver accepts, which lets inline PTX use every instruction that the card has.
static unsigned ptx_version(struct job *job) {
    for (size_t i = 0; i < COUNT_OF(PTX_VERSIONS); i++)
        if (PTX_VERSIONS[i].cuda <= job->target->cuda_version) return PTX_VERSIONS[i].ptx;
    job_fail(job, NULL, "the NVIDIA driver is too old: it must support CUDA 9.0 or later");
}

static unsigned sm_version(struct job *job, unsigned ptx) {
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (ARCHITECTURES[i].sm <= job->target->compute_capability && ARCHITECTURES[i].ptx <= ptx)
            return ARCHITECTURES[i].sm;
    job_fail(job, NULL, "the GPU is too old: it must have compute capability 5.0 or later");
}

static LLVMTargetMachineRef create_nvptx(struct job *job) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    initialize_once(&once, initialize_nvptx);
    unsigned ptx = ptx_version(job);
    return create(job, "nvptx64-nvidia-cuda", job_format(job, "sm_%u", sm_version(job, ptx)),
                  job_format(job, "+ptx%u", ptx), LLVMRelocDefault, LLVMCodeModelDefault);
}

LLVMTargetMachineRef machine_create(struct job *job) {
    const struct target *target = job->target;
    if (target->architecture == ARCHITECTURE_NVPTX) return create_nvptx(job);
    machine_initialize_x86();
    return create(job, "x86_64-unknown-linux-gnu", target->cpu, target->cpu_features, LLVMRelocPIC, LLVMCodeModelSmall);
}
