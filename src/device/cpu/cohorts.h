// The routines that let work-items go on from different barriers. compiler/abi.h describes them.
#pragma once

#include "compiler/abi.h"

uint32_t find_stragglers(const uint32_t *waits_at, uint32_t items, uint32_t barrier);
uint32_t switch_cohort(uint32_t *waits_at, uint32_t items, struct cohort_queue *queue, char *records, uint32_t size);
