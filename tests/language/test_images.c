// Images in kernels. Each test has code that knows its formats and samplers, and code that does not.
#include "api/checks.h"

#include <math.h>
#include <stdio.h>

// They use up the launch facts, so that images and samplers after them get general code.
#define SPARE_SAMPLERS                                                                                                 \
    "#define TWO(x) sampler_t x##0, sampler_t x##1\n"                                                                  \
    "#define SPARE TWO(a), TWO(b), TWO(c), TWO(d), TWO(e), TWO(f), TWO(g), TWO(h)\n"
enum { SPARE_COUNT = 16 };

static const size_t ZEROS[3] = {0, 0, 0}, ONES[3] = {1, 1, 1};
static const cl_image_format RGBA_FLOAT = {CL_RGBA, CL_FLOAT}, R_FLOAT = {CL_R, CL_FLOAT};

static cl_mem make_image(cl_image_format format, cl_image_desc description, const void *pixels) {
    return CREATE(clCreateImage, context, pixels ? CL_MEM_COPY_HOST_PTR : 0, &format, &description, (void *)pixels);
}

static void set_image(cl_kernel kernel, cl_uint index, cl_mem image) { SET_ARG(kernel, index, image); }

static void set_sampler(cl_kernel kernel, cl_uint index, bool is_normalised, cl_addressing_mode addressing,
                        cl_filter_mode filter) {
    cl_sampler sampler = CREATE(clCreateSampler, context, is_normalised, addressing, filter);
    SET_ARG(kernel, index, sampler);
    assert_ok(clReleaseSampler(sampler));
}

static void set_spare_samplers(cl_kernel kernel, cl_uint first) {
    for (cl_uint i = 0; i < SPARE_COUNT; i++) set_sampler(kernel, first + i, false, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
}

static void release_all(const cl_mem *images, size_t count) {
    for (size_t i = 0; i < count; i++) assert_ok(clReleaseMemObject(images[i]));
}

static cl_kernel build_3_0(const char *source) { return kernel_from(build_program(source, "-cl-std=CL3.0"), "test"); }

// ---- Formats ----

union colour {
    float f[4];
    int32_t i[4];
    uint32_t u[4];
};

// Writing `written` gives the pixel, and reading that gives `read`.
static const struct pixel_case {
    cl_image_format format;
    union colour written;
    uint32_t pixel[4];
    union colour read;
} PIXELS[] = {
    {{CL_RGBA, CL_UNORM_INT8}, {{-1, 0.2F, 7, NAN}}, {0x00ff3300}, {{0, 0.2F, 1, 0}}},
    {{CL_BGRA, CL_UNORM_INT8}, {{0.2F, 0.4F, 0.6F, 0.8F}}, {0xcc336699}, {{0.2F, 0.4F, 0.6F, 0.8F}}},
    {{CL_ARGB, CL_SNORM_INT8}, {{-3, 1, NAN, 0.25F}}, {0x007f8120}, {{-1, 1, 0, 32 / 127.F}}},
    {{CL_ABGR, CL_SIGNED_INT8}, {.i = {-200, 200, -2, 3}}, {0x807ffe03}, {.i = {-128, 127, -2, 3}}},
    {{CL_sRGBA, CL_UNORM_INT8}, {{0.002F, 0.216F, 1, 0.2F}}, {0x33ff8007}, {{0.00212469F, 0.2158605F, 1, 0.2F}}},
    {{CL_A, CL_UNSIGNED_INT8}, {.u = {1, 2, 3, 300}}, {0xff}, {.u = {0, 0, 0, 255}}},
    {{CL_R, CL_UNSIGNED_INT32}, {.u = {UINT32_MAX, 2, 3, 4}}, {UINT32_MAX}, {.u = {UINT32_MAX, 0, 0, 1}}},
    {{CL_RG, CL_SIGNED_INT32}, {.i = {INT32_MIN, 5}}, {0x80000000, 5}, {.i = {INT32_MIN, 5, 0, 1}}},
    {{CL_RA, CL_UNORM_INT16}, {{1, 0, 0, 0.2F}}, {0x3333ffff}, {{1, 0, 0, 0.2F}}},
    {{CL_RGBA, CL_SIGNED_INT16}, {.i = {-1, 1 << 20, 2, -3}}, {0x7fffffff, 0xfffd0002}, {.i = {-1, 32767, 2, -3}}},
    {{CL_RGBA, CL_HALF_FLOAT}, {{1, -2, 0x1p-24F, 2049}}, {0xc0003c00, 0x68000001}, {{1, -2, 0x1p-24F, 2048}}},
    {{CL_RGBA, CL_FLOAT}, {{1, 2, -4, 0.5F}}, {0x3f800000, 0x40000000, 0xc0800000, 0x3f000000}, {{1, 2, -4, 0.5F}}},
    {{CL_INTENSITY, CL_SNORM_INT16}, {{-1, 1, 1, 1}}, {0x8001}, {{-1, -1, -1, -1}}},
    {{CL_LUMINANCE, CL_FLOAT}, {{2, 3, 4, 5}}, {0x40000000}, {{2, 2, 2, 1}}},
    {{CL_RGB, CL_UNORM_SHORT_565}, {{1, 1 / 63.F, 0, 1}}, {0xf820}, {{1, 1 / 63.F, 0, 1}}},
    {{CL_RGB, CL_UNORM_SHORT_555}, {{1, 0, 2 / 31.F, 1}}, {0x7c02}, {{1, 0, 2 / 31.F, 1}}},
    {{CL_RGB, CL_UNORM_INT_101010}, {{1, 0, 1 / 1023.F, 0}}, {0x3ff00001}, {{1, 0, 1 / 1023.F, 1}}},
    {{CL_RGBA, CL_UNORM_INT_101010_2}, {{0, 1, 0, 2 / 3.F}}, {0x003ff002}, {{0, 1, 0, 2 / 3.F}}},
};

static void assert_pixel(cl_mem image, const uint32_t expected[4]) {
    uint32_t pixel[4] = {0};
    assert_ok(clEnqueueReadImage(queue, image, true, ZEROS, ONES, 0, 0, pixel, 0, NULL, NULL));
    assert_memory_equal(pixel, expected, sizeof pixel);
}

static void assert_colour(const struct pixel_case *pixel, const union colour *read) {
    cl_channel_type type = pixel->format.image_channel_data_type;
    for (int i = 0; i < 4; i++) {
        float expected = pixel->read.f[i];
        if ((type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32) || fabsf(expected) == 1)
            assert_int_equal(read->u[i], pixel->read.u[i]);
        else
            assert_true(fabsf(read->f[i] - expected) <= 1e-5F * fabsf(expected));
    }
}

static void formats_are_read_written_and_filled(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(
        SPARE_SAMPLERS
        "uint4 copy(read_only image2d_t from, write_only image2d_t to, uint4 colour) {\n"
        "    int2 at = 0;\n"
        "    int type = get_image_channel_data_type(from);\n"
        "    if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) {\n"
        "        write_imagei(to, at, as_int4(colour));\n"
        "        return as_uint4(read_imagei(from, at));\n"
        "    }\n"
        "    if (type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32) {\n"
        "        write_imageui(to, at, colour);\n"
        "        return read_imageui(from, at);\n"
        "    }\n"
        "    write_imagef(to, at, as_float4(colour));\n"
        "    return as_uint4(read_imagef(from, at));\n"
        "}\n"
        "kernel void test(global uint4 *out, uint4 colour, image2d_t from, write_only image2d_t to, SPARE,\n"
        "                 image2d_t any_from, write_only image2d_t any_to) {\n"
        "    out[0] = copy(from, to, colour);\n"
        "    out[1] = copy(any_from, any_to, colour);\n"
        "}");
    union colour read[2];
    cl_mem out = make_buffer(sizeof read, NULL);
    SET_ARG(kernel, 0, out);
    set_spare_samplers(kernel, 4);
    const cl_image_desc one = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
    for (const struct pixel_case *pixel = PIXELS; pixel < PIXELS + COUNT_OF(PIXELS); pixel++) {
        cl_mem images[3];
        for (size_t i = 0; i < COUNT_OF(images); i++) images[i] = make_image(pixel->format, one, NULL);
        assert_ok(clEnqueueFillImage(queue, images[0], &pixel->written, ZEROS, ONES, 0, NULL, NULL));
        SET_ARG(kernel, 1, pixel->written);
        set_image(kernel, 2, images[0]);
        set_image(kernel, 3, images[1]);
        set_image(kernel, 4 + SPARE_COUNT, images[0]);
        set_image(kernel, 5 + SPARE_COUNT, images[2]);
        run_kernel(kernel, 1, 0);
        read_buffer(out, read, sizeof read);
        for (size_t i = 0; i < COUNT_OF(images); i++) assert_pixel(images[i], pixel->pixel);
        assert_colour(pixel, &read[0]);
        assert_memory_equal(&read[0], &read[1], sizeof *read);
        release_all(images, COUNT_OF(images));
    }
}

// There are more formats than a kernel gets variants for, so the later ones run general code.
static void a_kernel_copies_a_pixel_of_every_format(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(
        "kernel void test(image1d_t from, write_only image1d_t to) {\n"
        "    int type = get_image_channel_data_type(from);\n"
        "    if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) write_imagei(to, 0, read_imagei(from, 0));\n"
        "    else if (type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32) write_imageui(to, 0, read_imageui(from, "
        "0));\n"
        "    else write_imagef(to, 0, read_imagef(from, 0));\n"
        "}");
    cl_image_format formats[128];
    cl_uint count;
    assert_ok(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE1D, COUNT_OF(formats), formats, &count));
    const cl_image_desc one = {CL_MEM_OBJECT_IMAGE1D, 1};
    const uint32_t bits[4] = {0x21b53c07, 0xc1234567, 0x3f801122, 0x5a5b5c5d};
    for (cl_uint i = 0; i < count; i++) {
        cl_mem images[] = {make_image(formats[i], one, bits), make_image(formats[i], one, NULL)};
        set_image(kernel, 0, images[0]);
        set_image(kernel, 1, images[1]);
        run_kernel(kernel, 1, 0);
        uint32_t expected[4] = {0};
        memcpy(expected, bits, INFO(size_t, clGetImageInfo, images[0], CL_IMAGE_ELEMENT_SIZE));
        assert_pixel(images[1], expected);
        release_all(images, COUNT_OF(images));
    }
}

// ---- Samplers ----

enum { WIDTH = 5, HEIGHT = 3, DEPTH = 4, ROW_PITCH = 7, SLICE_ROWS = 4, POINTS = 200 };

struct mode {
    bool is_normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};

// The pixel that stands at an index of the endless row that a mode makes of the image; -1 for the border.
static int pixel_at(struct mode mode, int index, int size) {
    int in_two = (index % (2 * size) + 2 * size) % (2 * size);
    switch (mode.addressing) {
    case CL_ADDRESS_REPEAT: return in_two % size;
    case CL_ADDRESS_MIRRORED_REPEAT: return in_two < size ? in_two : 2 * size - 1 - in_two;
    case CL_ADDRESS_CLAMP: return index >= 0 && index < size ? index : -1;
    default: return index < 0 ? 0 : index < size ? index : size - 1;
    }
}

// How much a pixel counts along one axis.
static double weight_of(struct mode mode, double coordinate, int pixel, int size) {
    if (mode.is_normalised) coordinate *= size;
    if (mode.filter == CL_FILTER_NEAREST) return pixel_at(mode, (int)floor(coordinate), size) == pixel;
    int first = (int)floor(coordinate - 0.5);
    double second = coordinate - 0.5 - first;
    return (pixel_at(mode, first, size) == pixel) * (1 - second) + (pixel_at(mode, first + 1, size) == pixel) * second;
}

static double expected_sample(struct mode mode, const float *pixels, const float at[4], bool is_array) {
    double sum = 0, layer = fmin(fmax(rintf(at[2]), 0), DEPTH - 1);
    for (int z = 0; z < DEPTH; z++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                sum += pixels[(z * SLICE_ROWS + y) * ROW_PITCH + x] * weight_of(mode, at[0], x, WIDTH) *
                       weight_of(mode, at[1], y, HEIGHT) * (is_array ? z == layer : weight_of(mode, at[2], z, DEPTH));
    return sum;
}

static void check_mode(cl_kernel kernel, struct mode mode, const float *pixels) {
    float at[POINTS][4], samples[POINTS][4];
    // Odd multiples of 1/128, none of which is on the edge of a pixel.
    for (unsigned i = 0; i < POINTS; i++)
        for (unsigned d = 0; d < 4; d++)
            at[i][d] = (float)((int)((4 * i + d) * 2654435761U >> 23 | 1) - 192) / (mode.is_normalised ? 128.F : 32.F);
    cl_mem points = make_buffer(sizeof at, at);
    SET_ARG(kernel, 0, points);
    set_sampler(kernel, 3, mode.is_normalised, mode.addressing, mode.filter);
    set_sampler(kernel, 4 + SPARE_COUNT, mode.is_normalised, mode.addressing, mode.filter);
    run_kernel(kernel, POINTS, 0);
    read_buffer(points, samples, sizeof samples);
    for (int i = 0; i < POINTS; i++) {
        assert_float_equal(samples[i][0], expected_sample(mode, pixels, at[i], false), 1e-3);
        assert_float_equal(samples[i][1], expected_sample(mode, pixels, at[i], true), 1e-3);
        assert_memory_equal(&samples[i][0], &samples[i][2], 2 * sizeof(float));
    }
}

static void every_sampler_addresses_and_filters(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(
        SPARE_SAMPLERS
        "kernel void test(global float4 *p, image3d_t volume, image2d_array_t layers, sampler_t s, SPARE, sampler_t "
        "any) {\n"
        "    float4 at = p[get_global_id(0)];\n"
        "    p[get_global_id(0)] = (float4)(read_imagef(volume, s, at).x, read_imagef(layers, s, at).x,\n"
        "                                   read_imagef(volume, any, at).x, read_imagef(layers, any, at).x);\n"
        "}");
    float pixels[DEPTH * SLICE_ROWS * ROW_PITCH];
    for (size_t i = 0; i < COUNT_OF(pixels); i++) pixels[i] = (float)(i * 37 % 101 + 1);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D,
                           WIDTH,
                           HEIGHT,
                           DEPTH,
                           DEPTH,
                           sizeof(float[ROW_PITCH]),
                           sizeof(float[SLICE_ROWS][ROW_PITCH])};
    cl_mem images[2] = {make_image(R_FLOAT, shape, pixels)};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY;
    images[1] = make_image(R_FLOAT, shape, pixels);
    set_image(kernel, 1, images[0]);
    set_image(kernel, 2, images[1]);
    set_spare_samplers(kernel, 4);
    for (cl_filter_mode filter = CL_FILTER_NEAREST; filter <= CL_FILTER_LINEAR; filter++)
        for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
            check_mode(kernel, (struct mode){mode != CL_ADDRESS_CLAMP_TO_EDGE, mode, filter}, pixels);
    release_all(images, COUNT_OF(images));
}

static void no_coordinate_leaves_the_image(void **state) {
    (void)state;
    enum { SIZE = 40 };
    cl_kernel kernel = build_kernel(
        "constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
        "kernel void test(image2d_t from, write_only image2d_t to, int far, float wild) {\n"
        "    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
        "    int2 at = (int2)(get_global_id(0), 0) - (int2)(4, 0);\n"
        "    float4 outside = read_imagef(from, border, at + (int2)(1, 0));\n"
        "    write_imagef(to, at, (float4)(read_imagef(from, edge, at - (int2)(1, 1)).x, outside.x + outside.w,\n"
        "                                  read_imagef(from, (int2)(far)).x, read_imagef(from, edge, "
        "(float2)(wild)).x));\n"
        "    write_imagef(to, (int2)(0, far), 0.0f);\n"
        "}");
    float row[SIZE], results[SIZE][4];
    for (int i = 0; i < SIZE; i++) row[i] = (float)i + 10;
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, SIZE, 1};
    cl_mem images[] = {make_image(R_FLOAT, shape, row), make_image(RGBA_FLOAT, shape, NULL)};
    set_image(kernel, 0, images[0]);
    set_image(kernel, 1, images[1]);
    SET_ARG(kernel, 2, (int){INT32_MAX});
    SET_ARG(kernel, 3, (float){-INFINITY});
    run_kernel(kernel, 64, 0);
    assert_ok(clEnqueueReadImage(queue, images[1], true, ZEROS, (size_t[]){SIZE, 1, 1}, 0, 0, results, 0, NULL, NULL));
    for (int i = 0; i < SIZE; i++) {
        const float expected[] = {row[i ? i - 1 : 0], (i + 1 < SIZE ? row[i + 1] : 0) + 1, row[SIZE - 1], row[0]};
        assert_memory_equal(results[i], expected, sizeof expected);
    }
    release_all(images, COUNT_OF(images));
}

// ---- Types ----

static void every_type_is_measured_written_and_read(void **state) {
    (void)state;
    cl_kernel kernel =
        build_3_0("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                  "#define RW read_write\n"
                  "__attribute__((noinline)) float far(RW image1d_t image) { return read_imagef(image, 1).x; }\n"
                  "kernel void test(global float *out, RW image1d_t a, RW image1d_buffer_t b, RW image1d_array_t c,\n"
                  "                 RW image2d_depth_t d, RW image2d_array_depth_t e, RW image3d_t f) {\n"
                  "    write_imagef(a, 1, 1.5f), write_imageh(b, 1, 2.5h), write_imagef(c, (int2)(1, 2), 3.5f);\n"
                  "    write_imagef(d, (int2)(1, 2), 4.5f), write_imagef(e, (int4)(1, 2, 3, 0), 5.5f);\n"
                  "    write_imagef(f, (int4)(1, 2, 3, 0), 6.5f);\n"
                  "    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);\n"
                  "    *out++ = far(a), *out++ = read_imagef(b, 1).x, *out++ = read_imageh(c, (int2)(1, 2)).x;\n"
                  "    *out++ = read_imagef(d, (int2)(1, 2)), *out++ = read_imagef(e, (int4)(1, 2, 3, 0));\n"
                  "    *out++ = read_imagef(f, (int4)(1, 2, 3, 0)).x;\n"
                  "    *out++ = get_image_width(b), *out++ = get_image_array_size(c), *out++ = get_image_height(d);\n"
                  "    *out++ = get_image_dim(e).y, *out++ = get_image_depth(f), *out++ = get_image_channel_order(d);\n"
                  "    vstore4(convert_float4(get_image_dim(f)), 0, out);\n"
                  "}");
    static const cl_mem_object_type TYPES[] = {CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                               CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
                                               CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};
    static const size_t WRITTEN[][3] = {{1}, {1}, {1, 2}, {1, 2}, {1, 2, 3}, {1, 2, 3}};
    const float expected[] = {1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F, 2, 5, 3, 3, 4, CL_DEPTH, 2, 3, 4, 0};
    cl_mem out = make_buffer(sizeof expected, NULL), images[COUNT_OF(TYPES)];
    SET_ARG(kernel, 0, out);
    for (cl_uint i = 0; i < COUNT_OF(TYPES); i++) {
        cl_image_desc shape = {TYPES[i], 2, 3, 4, 5};
        if (TYPES[i] == CL_MEM_OBJECT_IMAGE1D_BUFFER) shape.buffer = make_buffer(sizeof(float[2]), NULL);
        bool is_depth = TYPES[i] == CL_MEM_OBJECT_IMAGE2D || TYPES[i] == CL_MEM_OBJECT_IMAGE2D_ARRAY;
        images[i] = make_image((cl_image_format){is_depth ? CL_DEPTH : CL_R, CL_FLOAT}, shape, NULL);
        set_image(kernel, i + 1, images[i]);
    }
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, expected, sizeof expected);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        float pixel;
        assert_ok(clEnqueueReadImage(queue, images[i], true, WRITTEN[i], ONES, 0, 0, &pixel, 0, NULL, NULL));
        assert_true(pixel == expected[i]);
    }
    release_all(images, COUNT_OF(images));
}

// ---- Arguments ----

static void a_kernel_takes_as_many_images_as_the_device_says(void **state) {
    (void)state;
    cl_uint count = INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_READ_IMAGE_ARGS);
    char source[16 * KIB] = "kernel void test(global float *out";
    char *end = source + strlen(source);
    for (cl_uint i = 0; i < count; i++) end += sprintf(end, ", image1d_t i%u", i);
    sprintf(end, ") { *out = read_imagef(i0, 0).x + 2 * read_imagef(i%u, 0).x; }", count - 1);
    cl_kernel kernel = build_kernel(source);
    cl_mem out = make_buffer(sizeof(float), NULL);
    const cl_image_desc one = {CL_MEM_OBJECT_IMAGE1D, 1};
    cl_mem images[] = {make_image(R_FLOAT, one, &(float){1}), make_image(R_FLOAT, one, &(float){10})};
    SET_ARG(kernel, 0, out);
    for (cl_uint i = 1; i <= count; i++) set_image(kernel, i, images[i == count]);
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, &(float){21}, sizeof(float));
    release_all(images, COUNT_OF(images));
}

static void arguments_are_described_and_checked(void **state) {
    (void)state;
    const char *source = "kernel void test(image1d_t a, write_only image1d_t b, sampler_t c, global int *d) {}";
    cl_kernel kernel = kernel_from(build_program(source, "-cl-kernel-arg-info"), "test");
    assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                     CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    cl_mem images[] = {
        CREATE(clCreateImage, context, CL_MEM_WRITE_ONLY, &R_FLOAT, &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 1}, NULL),
        CREATE(clCreateImage, context, CL_MEM_READ_ONLY, &R_FLOAT, &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 1}, NULL),
        make_image(R_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1, 1}, NULL),
    };
    cl_mem buffer = make_buffer(4, NULL);
    const size_t size = sizeof(cl_mem);
    assert_refused(clSetKernelArg(kernel, 0, size, &images[0]), CL_INVALID_ARG_VALUE, "CL_MEM_WRITE_ONLY");
    assert_refused(clSetKernelArg(kernel, 1, size, &images[1]), CL_INVALID_ARG_VALUE, "CL_MEM_READ_ONLY");
    assert_refused(clSetKernelArg(kernel, 0, size, &images[2]), CL_INVALID_MEM_OBJECT, "image1d_t");
    assert_refused(clSetKernelArg(kernel, 0, size, &buffer), CL_INVALID_MEM_OBJECT, "in fact a buffer");
    assert_refused(clSetKernelArg(kernel, 0, 4, &images[1]), CL_INVALID_ARG_SIZE, "an image takes");
    assert_refused(clSetKernelArg(kernel, 2, size, &buffer), CL_INVALID_SAMPLER, "sampler");
    assert_refused(clSetKernelArg(kernel, 3, size, &images[0]), CL_INVALID_MEM_OBJECT, "image");
    release_all(images, COUNT_OF(images));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_are_read_written_and_filled),
        cmocka_unit_test(a_kernel_copies_a_pixel_of_every_format),
        cmocka_unit_test(every_sampler_addresses_and_filters),
        cmocka_unit_test(no_coordinate_leaves_the_image),
        cmocka_unit_test(every_type_is_measured_written_and_read),
        cmocka_unit_test(a_kernel_takes_as_many_images_as_the_device_says),
        cmocka_unit_test(arguments_are_described_and_checked),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
