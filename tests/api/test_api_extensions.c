// Extensions that are too small for a program of their own.
#include "api/checks.h"

#include <dlfcn.h>
#include <spirv/unified1/spirv.h>

// ---- cl_khr_il_program ----

#define OP(name, ...) (sizeof((uint32_t[]){0, __VA_ARGS__}) / 4 << 16 | SpvOp##name) __VA_OPT__(, ) __VA_ARGS__
enum { NAME = 'p' | 'u' << 8 | 't' << 16 };
enum { VOID = 1, INT, POINTER, TYPE, ANSWER, KERNEL, OUT, LABEL, BOUND };

// kernel void put(global int *out) { *out = 42; }
// clang-format off
static const uint32_t MODULE[] = {
    SpvMagicNumber, 0x10000, 0, BOUND, 0,
    OP(Capability, SpvCapabilityAddresses),
    OP(Capability, SpvCapabilityKernel),
    OP(MemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL),
    OP(EntryPoint, SpvExecutionModelKernel, KERNEL, NAME),
    OP(TypeVoid, VOID),
    OP(TypeInt, INT, 32, 0),
    OP(TypePointer, POINTER, SpvStorageClassCrossWorkgroup, INT),
    OP(TypeFunction, TYPE, VOID, POINTER),
    OP(Constant, INT, ANSWER, 42),
    OP(Function, VOID, KERNEL, 0, TYPE),
    OP(FunctionParameter, POINTER, OUT),
    OP(Label, LABEL),
    OP(Store, OUT, ANSWER),
    OP(Return),
    OP(FunctionEnd),
};
// clang-format on

static void the_extensions_function_takes_spirv(void **state) {
    (void)state;
    assert_contains(STRING_INFO(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "cl_khr_il_program");
    assert_contains(STRING_INFO(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION_KHR), "SPIR-V_1.0");
    clCreateProgramWithILKHR_fn create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    assert_non_null(create);
    assert_refused(FAIL_TO_CREATE(create, context, MODULE, 0), CL_INVALID_VALUE, "empty");

    cl_program program = CREATE(create, context, MODULE, sizeof MODULE);
    uint32_t kept[COUNT_OF(MODULE)];
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_IL_KHR, sizeof kept, kept, NULL));
    assert_memory_equal(kept, MODULE, sizeof MODULE);

    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = kernel_from(program, "put");
    cl_mem out = make_buffer(sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, out);
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, &(cl_int){42}, sizeof(cl_int));
    assert_ok(clReleaseProgram(program));
}

// ---- cl_khr_device_uuid ----

struct uuid {
    cl_uchar bytes[CL_UUID_SIZE_KHR];
};

static struct uuid uuid_of(cl_device_id of, cl_device_info name) {
    return INFO(struct uuid, clGetDeviceInfo, of, name);
}

static bool are_equal(struct uuid a, struct uuid b) { return !memcmp(&a, &b, sizeof a); }

static void devices_have_their_own_uuid_and_share_the_drivers(void **state) {
    (void)state;
    struct uuid own = uuid_of(device, CL_DEVICE_UUID_KHR), driver = uuid_of(device, CL_DRIVER_UUID_KHR);
    assert_false(are_equal(own, (struct uuid){0}));
    assert_memory_equal(driver.bytes, "Weft ", strlen("Weft "));

    cl_device_id all[MAX_DEVICES];
    cl_uint count;
    assert_ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, all, &count));
    for (cl_uint i = 0; i < count; i++) {
        assert_true(are_equal(uuid_of(all[i], CL_DRIVER_UUID_KHR), driver));
        // The setting may list one card twice.
        if (!getenv("WEFT_CUDA_DEVICES"))
            assert_int_equal(are_equal(uuid_of(all[i], CL_DEVICE_UUID_KHR), own), all[i] == device);
    }

    assert_false(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_LUID_VALID_KHR));
    assert_int_equal(INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_LUID_KHR), 0);
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_NODE_MASK_KHR), 0);
}

// Applications find CUDA's device for an OpenCL one in this way.
static void a_gpus_uuid_is_cudas(void **state) {
    (void)state;
    if (!device_is_gpu()) skip();
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*get_uuid)(struct uuid *, int) = dlsym(cuda, "cuDeviceGetUuid");
    int (*get_device)(int *, int) = dlsym(cuda, "cuDeviceGet");
    bool is_found = false;
    for (int ordinal = 0, handle; !get_device(&handle, ordinal); ordinal++) {
        struct uuid theirs;
        assert_ok(get_uuid(&theirs, handle));
        is_found |= are_equal(theirs, uuid_of(device, CL_DEVICE_UUID_KHR));
    }
    assert_true(is_found);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extensions_function_takes_spirv),
        cmocka_unit_test(devices_have_their_own_uuid_and_share_the_drivers),
        cmocka_unit_test(a_gpus_uuid_is_cudas),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
