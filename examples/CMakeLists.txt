foreach(name matrix_multiply pipeline split)
    add_executable(${name} ${name}.c common.c)
    target_link_libraries(${name} OpenCL)
endforeach()
