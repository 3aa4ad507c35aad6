#include "program/tuning_facts.h"

#include "commands/launch.h"
#include "program/kernel.h"

#include <string.h>

static void learn(struct strong_facts *facts, enum strong_fact fact, uint64_t value) {
    facts->known |= UINT32_C(1) << fact;
    facts->values[fact] = value;
}

static uint64_t value_of(const struct launch *launch, const struct argument_description *argument) {
    uint64_t value = 0;
    memcpy(&value, launch->arguments + argument->offset, argument->size);
    return value;
}

// A pointer that was given as an address comes with no range that could be compared.
static bool is_separate(const struct command *command) {
    const struct _cl_kernel *kernel = command->held;
    return object_is(kernel, OBJECT_KERNEL) && !kernel->uses_addresses && !command->is_opaque &&
           launch_is_separate(command);
}

void facts_observe(const struct command *command, struct strong_facts *facts) {
    const struct launch *launch = &command->work.launch;
    *facts = (struct strong_facts){0};
    uint64_t address_bits = 0;
    for (uint32_t i = 0, fact = FACT_INTEGER; i < launch->description->argument_count; i++) {
        const struct argument_description *argument = &launch->description->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT)
            address_bits |= value_of(launch, argument);
        if (argument->is_integer && fact < STRONG_FACT_COUNT) learn(facts, fact++, value_of(launch, argument));
    }
    if (address_bits % FACT_ALIGNMENT == 0) learn(facts, FACT_ALIGNED, 0);
    if (is_separate(command)) learn(facts, FACT_SEPARATE, 0);
    learn(facts, FACT_DIMENSIONS, launch->info.work_dim);
    for (int d = 0; d < 3; d++) learn(facts, FACT_GLOBAL_SIZE + d, launch->info.global_size[d]);
}

uint32_t facts_agreed(const struct strong_facts *a, const struct strong_facts *b) {
    uint32_t equal = 0;
    for (int i = 0; i < STRONG_FACT_COUNT; i++) equal |= (uint32_t)(a->values[i] == b->values[i]) << i;
    return a->known & b->known & equal;
}

void facts_keep(struct strong_facts *facts, uint32_t kept) {
    facts->known &= kept;
    for (int i = 0; i < STRONG_FACT_COUNT; i++)
        if (!is_known(facts, i)) facts->values[i] = 0;
}
