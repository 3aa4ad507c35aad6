# Every test_*.c in the folders below is a cmocka program that reaches Weft through the system's ICD loader.
add_library(test_support STATIC support/support.c support/runtime.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC cmocka OpenCL m)

file(GLOB sources CONFIGURE_DEPENDS api/test_*.c language/test_*.c builtins/test_*.c runtime/test_*.c)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} test_support)
    add_dependencies(${name} weft)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 240
        ENVIRONMENT_MODIFICATION "OCL_ICD_FILENAMES=unset:;OCL_ICD_VENDORS=set:${PROJECT_BINARY_DIR}/vendors/")
endforeach()
