// The string attributes and metadata through which the front end tells later steps about a function.
#pragma once

// Build options, which in this form survive linking.
#define ATTRIBUTE_ARGUMENT_INFO "weft-argument-info"
#define ATTRIBUTE_CPU_WIDTH "weft-cpu-width"
#define ATTRIBUTE_EXACT_DIVIDE "weft-exact-divide"
#define ATTRIBUTE_MAX_REGISTERS "weft-max-registers"
#define ATTRIBUTE_RELAXED_MATH "weft-relaxed-math"
#define ATTRIBUTE_REMARKS "weft-remarks"
#define ATTRIBUTE_UNIFORM_GROUPS "uniform-work-group-size" // Clang's own, which is "true" or "false"

// A function from SPIR-V has it. The order of its blocks says nothing of where they stood in a source.
#define ATTRIBUTE_ANY_BLOCK_ORDER "weft-any-block-order"
// So has one whose module's producer left the source's control flow as it was.
#define ATTRIBUTE_UNOPTIMISED "weft-unoptimised"

// Where SPIR-V states the extent of a loop, the terminators of its header and of the block after it have one number.
#define METADATA_LOOP_HEADER "weft.loop-header"
#define METADATA_LOOP_MERGE "weft.loop-merge"
