add_executable(fuzz_vectoriser execute.c expressions.c grammar.c main.c statements.c trial.c types.c
    ${PROJECT_SOURCE_DIR}/src/base/text.c)
target_include_directories(fuzz_vectoriser PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_vectoriser OpenCL)
add_dependencies(fuzz_vectoriser weft)

# Each instruction set gets seeds of its own. A host that lacks one runs them on its own instead.
set(first 0)
foreach(target x86-64 x86-64-v3 x86-64-v4)
    math(EXPR first "${first} + 1000")
    add_weft_test(fuzz_${target} "fuzz_vectoriser;--first;${first};--count;30;--workers;2" WEFT_CPU_TARGET=${target})
endforeach()
add_weft_test(fuzz_streaming "fuzz_vectoriser;--first;4000;--count;15;--workers;2" WEFT_CPU_STREAMING=1)

# The strongest variants have to give the bits that plain code does.
set(checksums "$<TARGET_FILE:fuzz_vectoriser> --checksums --first 5000 --count 8 --workers 1")
add_weft_test(fuzz_variants
    "sh;-c;WEFT_VARIANTS=off ${checksums} >plain && WEFT_VARIANTS=force ${checksums} >forced && diff plain forced")

# Seeds that show faults of LLVM's X86 back end, unless the CPU compiler keeps clear of them.
foreach(case "519;auto;x86-64-v4" "220899;auto;x86-64-v3" "1013753;4;x86-64-v4" "1032518;4;x86-64-v4"
        "1029445;4;x86-64-v4" "2022988;32;x86-64-v4" "3003938;64;x86-64-v4")
    list(POP_FRONT case seed width target)
    add_weft_test(fuzz_seed_${seed} "fuzz_vectoriser;--first;${seed};--count;1;--widths;${width}" WEFT_CPU_TARGET=${target})
endforeach()
