#include "mpi/communicator.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

cl_int report(weft_mpi communicator, cl_int code, const char *format, ...) {
    char reason[2 * MPI_MAX_ERROR_STRING] = "weft-mpi: ";
    size_t used = strlen(reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason + used, sizeof reason - used, format, arguments);
    va_end(arguments);
    if (communicator->notify) communicator->notify(reason, NULL, 0, communicator->notify_data);
    return code;
}
