#pragma once

#include "compiler/ir/graph.h"

// Replaces the content of `live` with the blocks at whose start the instruction's value may still be needed. A phi
// needs its operand at the end of the incoming block.
void find_live_blocks(const struct graph *graph, LLVMValueRef instruction, struct node_set *live);
