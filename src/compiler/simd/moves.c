// Keeps clear of a fault in LLVM 22's X86 back end. It takes `kmovb` and its kin for plain copies, although it selects
// them to clear the upper bits of a mask. Where the source has been spilled, it reloads all bits in their place.
//
// The linker puts this function in the place of X86InstrInfo::isCopyInstrImpl: see src/CMakeLists.txt. It gives the
// answer of a back end that does not override that, so only LLVM's own COPY is a copy.
#include <stdbool.h>

// std::optional<llvm::DestSourcePair>
struct possible_copy {
    const void *destination, *source;
    bool is_copy;
};

struct possible_copy find_copy(const void *back_end, const void *instruction) __asm__("__wrap_" COPY_TEST);

struct possible_copy find_copy(const void *back_end, const void *instruction) {
    (void)back_end, (void)instruction;
    return (struct possible_copy){0};
}
