# run_pass, and a test for each file of IR here. A sanitizer has a __cxa_atexit of its own, so statics.c is left out.
add_executable(run_pass run_pass.c "$<FILTER:$<TARGET_OBJECTS:weft_compiler>,EXCLUDE,/statics\\.c\\.o$>")
target_link_libraries(run_pass weft_abi weft_base weft_clang weft_builtins llvm)
target_link_options(run_pass PRIVATE $<TARGET_PROPERTY:weft_compiler,INTERFACE_LINK_OPTIONS>)
set_target_properties(run_pass PROPERTIES LINKER_LANGUAGE CXX)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.ll)
foreach(file ${files})
    string(REGEX REPLACE "\\.ll$" "" name passes/${file})
    add_weft_test(${name} "${CMAKE_CURRENT_SOURCE_DIR}/check;${CMAKE_CURRENT_SOURCE_DIR}/${file}")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
        PATH=path_list_prepend:${WEFT_LLVM_DIR}/bin PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
endforeach()
