// Chooses the processor that code is generated for.
#include "device/cpu/x86.h"

#include "base/log.h"
#include "base/settings.h"
#include "compiler/cpu_features.h"
#include "compiler/rescue.h"
#include "device/features.h"

#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <string.h>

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
