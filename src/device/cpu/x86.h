// All that the CPU device knows of x86-64.
#pragma once

#include "device/device.h"

#include <elf.h>

// Sets the vendor, and a name for want of a better one.
void identify_processor(struct device_info *info);

// ---- Linking, as the System V ABI has it for position-independent code in the small model ----

enum { ELF_MACHINE = EM_X86_64 };

// A symbol's entry in the global offset table, and a jump through that.
struct slot {
    char *address;
    unsigned char jump[8];
};

struct slot slot_for(char *address);
// Patches the bytes at `place`. A symbol that `is_external` may be too far for a direct jump.
cl_int relocate(const Elf64_Rela *relocation, const struct slot *slot, bool is_external, char *place);
