#include "core/svm.h"

size_t svm_access_count(cl_kernel kernel) {
    (void)kernel;
    return 0;
}

cl_int svm_bind(struct command *command, cl_kernel kernel) {
    (void)command;
    (void)kernel;
    return CL_SUCCESS;
}
