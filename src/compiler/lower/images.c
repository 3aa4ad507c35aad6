#include "compiler/lower/steps.h"

void lower_images(struct job *job, struct lowered_kernel *kernel) {
    (void)job;
    (void)kernel;
}
