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
