#include "memory/image.h"

#include "base/copy.h"

#include <stdlib.h>

size_t image_extent(const struct image *image) {
    const size_t region[3] = {image->size[0] * image->pixel_size, image->size[1], image->size[2]};
    return region_extent(region, image->row_pitch, image->slice_pitch);
}

static void free_image(void *memory, void *image) {
    (void)memory;
    release(((struct image *)image)->source);
    free(image);
}

static cl_int create_storage(cl_context context, cl_mem_flags flags, const struct image *image, void *host,
                             cl_mem *memory) {
    cl_mem source = image->source;
    if (!source) return buffer_create(context, flags, image_extent(image), host, memory);
    return sub_buffer_create(source->parent ?: source, flags, source->origin, image_extent(image), memory);
}

// Destructors run newest first, so the description outlives those that the application adds.
static cl_int attach(cl_mem memory, const struct image *image) {
    struct image *copy = malloc(sizeof *copy);
    if (!copy) return OUT_OF_MEMORY();
    cl_int status = destructors_add(&memory->destructors, free_image, copy);
    if (status != CL_SUCCESS) {
        free(copy);
        return status;
    }
    *copy = *image;
    if (copy->source) retain(copy->source);
    memory->image = copy;
    return CL_SUCCESS;
}

cl_int image_create(cl_context context, cl_mem_flags flags, const struct image *image, void *host, cl_mem *memory) {
    cl_mem made;
    TRY(create_storage(context, flags, image, host, &made));
    cl_int status = attach(made, image);
    if (status == CL_SUCCESS)
        *memory = made;
    else
        release(made);
    return status;
}

struct image_argument image_as_argument(const struct image *image) {
    return (struct image_argument){
        .row_pitch = image->row_pitch,
        .width = image->size[0],
        .height = image->size[1],
        .depth = image->size[2],
        .slice_rows = image->slice_pitch / image->row_pitch,
        .format = image_format_code(&image->format),
    };
}
