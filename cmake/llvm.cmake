# The target `llvm`: LLVM's X86 and NVPTX back ends and Clang's front end, as static libraries.
set(WEFT_LLVM_DIR /usr/lib/llvm-22 CACHE PATH "Where LLVM and Clang 22 are installed")

execute_process(
    COMMAND ${WEFT_LLVM_DIR}/bin/llvm-config --link-static --libfiles
        x86codegen x86asmparser nvptx passes linker irreader bitwriter option coverage lto windowsdriver
        frontendopenmp frontendhlsl frontenddriver
    OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries)
file(GLOB clang_libraries ${WEFT_LLVM_DIR}/lib/libclang[A-Z]*.a)
list(FILTER clang_libraries EXCLUDE REGEX "Tidy|Daemon|Doc|Include|Tooling|Query|Move|Apply|Change|Reorder")

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${WEFT_LLVM_DIR}/include)
target_link_libraries(llvm INTERFACE ${clang_libraries} ${llvm_libraries} libz.a libzstd.a m)
target_link_options(llvm INTERFACE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
target_compile_definitions(llvm INTERFACE CLANG_BASE_HEADER="${WEFT_LLVM_DIR}/lib/clang/22/include/opencl-c-base.h")
