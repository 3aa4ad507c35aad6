# libFuzzer targets for the code that reads an application's input. docs/spirv.md says how to run them.
option(WEFT_FUZZ_READERS "Build the fuzzers of the readers, which need libclang-rt-22-dev" OFF)
if(NOT WEFT_FUZZ_READERS)
    return()
endif()

set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB kernels ${PROJECT_SOURCE_DIR}/bench/kernels/*.cl)

# An archive, so that a fuzzer's instrumented copy of a file takes the place of the ordinary one. The sanitizer has a
# __cxa_atexit of its own.
add_library(plain_compiler STATIC "$<FILTER:$<TARGET_OBJECTS:weft_compiler>,EXCLUDE,statics>"
    $<TARGET_OBJECTS:weft_base>)
target_include_directories(plain_compiler PUBLIC ${src})
target_link_libraries(plain_compiler PUBLIC llvm weft_builtins)
set_target_properties(plain_compiler PROPERTIES LINKER_LANGUAGE CXX)

add_custom_target(reader_fuzzers)

# add_fuzzer(NAME INSTRUMENTED file... SEEDS command... [DEPENDS ...]): the command fills the folder seeds/NAME.
function(add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 the "" "" "INSTRUMENTED;SEEDS;DEPENDS")
    set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
    add_executable(fuzz_${name} fuzz_${name}.c ${the_INSTRUMENTED} ${src}/base/error.c ${src}/base/text.c)
    target_compile_options(fuzz_${name} PRIVATE ${sanitize} -fno-omit-frame-pointer)
    target_link_options(fuzz_${name} PRIVATE ${sanitize})
    target_link_libraries(fuzz_${name} plain_compiler)
    add_custom_command(OUTPUT ${name}.seeded
        COMMAND mkdir -p seeds/${name}
        COMMAND ${the_SEEDS}
        COMMAND touch ${name}.seeded
        DEPENDS ${the_DEPENDS} VERBATIM)
    add_custom_target(seeds_${name} DEPENDS ${name}.seeded)
    add_dependencies(fuzz_${name} seeds_${name})
    add_dependencies(reader_fuzzers fuzz_${name})
endfunction()

# Every string literal that starts as an option does.
set(option_sources ${src}/compiler/front/options.c ${PROJECT_SOURCE_DIR}/tests/language/test_options.c)
add_fuzzer(options INSTRUMENTED ${src}/compiler/front/options.c
    SEEDS grep -ohP [["\K-([^"\\]|\\.)+]] ${option_sources} | sort -u | split -a 3 -l 1 - seeds/options/
    DEPENDS ${option_sources})

add_executable(write_binaries write_binaries.c)
target_link_libraries(write_binaries plain_compiler)
add_fuzzer(binary INSTRUMENTED ${src}/compiler/binary.c
    SEEDS write_binaries seeds/binary ${kernels}
    DEPENDS write_binaries ${kernels})
