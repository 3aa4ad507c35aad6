#include "device/report.h"

#include "base/settings.h"

#include <stdio.h>

#define REPORT_SIZE (sizeof(struct kernel_report) + PRINTF_BUFFER_SIZE)

cl_int report_create(cl_device_id device, struct kernel_report **report) {
    char *block;
    TRY(device->ops->allocate(device, MEMORY_PINNED, REPORT_SIZE, &block));
    *report = (struct kernel_report *)block;
    **report = (struct kernel_report){.capacity = PRINTF_BUFFER_SIZE};
    return CL_SUCCESS;
}

void report_free(cl_device_id device, struct kernel_report *report) {
    device->ops->free(device, MEMORY_PINNED, (char *)report, REPORT_SIZE);
}

cl_int report_deliver(const struct kernel_report *report) {
    struct text output = {0};
    report_format(report, PRINTF_BUFFER_SIZE, &output);
    if (output.length) {
        fwrite(output.data, 1, output.length, stdout);
        fflush(stdout);
    }
    text_free(&output);
    REQUIRE(report->fault == FAULT_NONE, CL_OUT_OF_RESOURCES,
            "recursion overflowed a work-item's stack of %zu bytes; WEFT_STACK_SIZE sets it", settings()->stack_size);
    return CL_SUCCESS;
}
