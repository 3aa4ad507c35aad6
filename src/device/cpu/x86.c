#include "device/cpu/x86.h"

#include "base/log.h"
#include "base/settings.h"
#include "compiler/cpu_features.h"
#include "compiler/rescue.h"

#include <cpuid.h>
#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// ---- The processor that code is generated for ----

// The levels of the x86-64 psABI.
#define V1_FEATURES "+cmov,+cx8,+fxsr,+mmx,+sse,+sse2"
#define V2_FEATURES V1_FEATURES ",+cx16,+sahf,+popcnt,+sse3,+ssse3,+sse4.1,+sse4.2"
#define V3_FEATURES V2_FEATURES ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
#define V4_FEATURES V3_FEATURES ",+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"

static const struct processor {
    const char *name, *features;
} LEVELS[] = {
    {"x86-64", V1_FEATURES},
    {"x86-64-v2", V2_FEATURES},
    {"x86-64-v3", V3_FEATURES},
    {"x86-64-v4", V4_FEATURES},
};

static struct processor host;
static const struct processor *chosen = &host;

static bool host_can_run(const struct processor *level) {
    for (const char *feature = level->features; *feature; feature = next_cpu_feature(feature))
        if (!has_cpu_feature(host.features, feature)) return false;
    return true;
}

static const struct processor *find_level(const char *name) {
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        if (!strcmp(LEVELS[i].name, name)) return &LEVELS[i];
    return NULL;
}

static void ask_llvm(void *unused) {
    (void)unused;
    host = (struct processor){LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()};
}

static void find_host(void) {
    struct text log = {0};
    rescue_run(ask_llvm, NULL, &log);
    text_free(&log);
    if (host.name && host.features) return;
    log_message(LOG_ERROR, "out of host memory: taking the processor for a plain x86-64");
    host = LEVELS[0];
}

static void choose_processor(void) {
    find_host();
    const char *name = settings()->cpu_target;
    if (!name) return;
    const struct processor *level = find_level(name);
    if (!level)
        log_message(LOG_ERROR, "ignoring WEFT_CPU_TARGET=%s: not x86-64, x86-64-v2, x86-64-v3 or x86-64-v4", name);
    else if (!host_can_run(level))
        log_message(LOG_ERROR, "ignoring WEFT_CPU_TARGET=%s: this processor cannot run it", name);
    else
        chosen = level;
}

static struct target target_of(const struct processor *processor) {
    const char *features = processor->features;
    return (struct target){
        .architecture = ARCHITECTURE_X86_64,
        .extensions = COMMON_EXTENSIONS " cl_weft_host_functions",
        .api_extensions = COMMON_API_EXTENSIONS,
        .stack_size = settings()->stack_size,
        .sub_group_size = has_cpu_feature(features, "+avx512f") ? 16
                          : has_cpu_feature(features, "+avx2")  ? 8
                                                                : 4,
        .cpu = processor->name,
        .cpu_features = features,
        .checks_bounds = settings()->check,
    };
}

struct target host_target(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_processor);
    return target_of(chosen);
}

bool cpu_level_target(const char *name, struct target *target) {
    const struct processor *level = find_level(name);
    if (level) *target = target_of(level);
    return level;
}

void identify_processor(struct device_info *info) {
    static char name[13];
    unsigned highest, words[3];
    __cpuid(0, highest, words[0], words[2], words[1]);
    info->vendor = memcpy(name, words, sizeof words);
    info->vendor_id = words[0] == signature_INTEL_ebx ? 0x8086 : words[0] == signature_AMD_ebx ? 0x1022 : 0;
    snprintf(info->name, sizeof info->name, "x86-64 processor");
}

// ---- Linking ----

struct slot slot_for(char *address) {
    return (struct slot){address, {0xff, 0x25, 0xf2, 0xff, 0xff, 0xff}}; // jmp *-14(%rip)
}

static cl_int store_64(char *place, uint64_t value) {
    memcpy(place, &value, sizeof value);
    return CL_SUCCESS;
}

static cl_int store_32(char *place, uint64_t value) {
    int32_t narrow = (int32_t)value;
    REQUIRE(narrow == (int64_t)value, CL_OUT_OF_RESOURCES, "it refers to something more than 2 GiB away");
    memcpy(place, &narrow, sizeof narrow);
    return CL_SUCCESS;
}

cl_int relocate(const Elf64_Rela *relocation, const struct slot *slot, bool is_external, char *place) {
    uint64_t target = (uintptr_t)slot->address, from_place = relocation->r_addend - (uintptr_t)place;
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    switch (type) {
    case R_X86_64_64: return store_64(place, target + relocation->r_addend);
    case R_X86_64_PC64: return store_64(place, target + from_place);
    case R_X86_64_PC32:
    case R_X86_64_PLT32: return store_32(place, (is_external ? (uintptr_t)slot->jump : target) + from_place);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return store_32(place, (uintptr_t)&slot->address + from_place);
    default: return FAIL(CL_OUT_OF_RESOURCES, "it has a relocation of type %u", type);
    }
}
