// What each version of OpenCL C promises: "Required OpenCL Extensions" and "Optional Functionality" of the
// specifications, for the full profile.
#include "compiler/llvm/core.h"
#include "compiler/portability/review.h"

#include <fnmatch.h>

enum { MAX_PATTERN = 128 };

static const struct feature {
    const char *names;     // that come together, of which any stands for all
    unsigned since, until; // the versions that promise it: none if the first is 0, all later ones if the second is
} FEATURES[] = {
    {"__opencl_c_int64", 100},
    {"cl_khr_byte_addressable_store", 110},
    {"cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
     "cl_khr_local_int32_extended_atomics",
     110},
    {"cl_khr_3d_image_writes __opencl_c_3d_image_writes", 200, 200},
    {"cl_khr_depth_images", 200, 200},
    {"__opencl_c_atomic_order_acq_rel", 200, 200},
    {"__opencl_c_atomic_order_seq_cst", 200, 200},
    {"__opencl_c_atomic_scope_all_devices", 200, 200},
    {"__opencl_c_atomic_scope_device", 200, 200},
    {"__opencl_c_device_enqueue", 200, 200},
    {"__opencl_c_generic_address_space", 200, 200},
    {"__opencl_c_pipes", 200, 200},
    {"__opencl_c_program_scope_global_variables", 200, 200},
    {"__opencl_c_read_write_images", 200, 200},
    {"__opencl_c_work_group_collective_functions", 200, 200},
    {"__opencl_c_subgroups", 310},
    {"cl_khr_extended_bit_ops", 310},
    {"cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit "
     "__opencl_c_integer_dot_product_input_4x8bit_packed",
     310},
    {"cl_khr_subgroup_extended_types", 310},
    {"cl_khr_subgroup_rotate", 310},
    {"cl_khr_subgroup_shuffle", 310},
    {"cl_khr_subgroup_shuffle_relative", 310},
    {"__opencl_c_images"},
    {"cl_khr_fp16"},
    {"cl_khr_fp64 __opencl_c_fp64"},
    {"cl_khr_gl_msaa_sharing"},
    {"cl_khr_int64_base_atomics"},
    {"cl_khr_int64_extended_atomics"},
    {"cl_khr_mipmap_image"},
    {"cl_khr_mipmap_image_writes"},
    {"cl_khr_subgroup_ballot"},
    {"cl_khr_subgroup_clustered_reduce"},
    {"cl_khr_subgroup_non_uniform_arithmetic"},
    {"cl_khr_subgroup_non_uniform_vote"},
    {"cl_khr_subgroups"},
    {"cl_ext_float_atomics __opencl_c_ext_fp32_global_atomic_add __opencl_c_ext_fp32_global_atomic_min_max "
     "__opencl_c_ext_fp32_local_atomic_add __opencl_c_ext_fp32_local_atomic_min_max "
     "__opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_global_atomic_min_max "
     "__opencl_c_ext_fp64_local_atomic_add __opencl_c_ext_fp64_local_atomic_min_max"},
};

// A device that has the first has the others too.
static const struct {
    const char *name, *implied;
} IMPLICATIONS[] = {
    {"cl_khr_subgroups", "__opencl_c_subgroups"},
    {"cl_khr_3d_image_writes", "__opencl_c_images"},
    {"__opencl_c_3d_image_writes", "__opencl_c_images"},
    {"__opencl_c_read_write_images", "__opencl_c_images"},
    {"__opencl_c_pipes", "__opencl_c_generic_address_space"},
    {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space __opencl_c_program_scope_global_variables"},
};

static const struct {
    const char *name;
    unsigned version;
} LANGUAGES[] = {{"OpenCL C 1.1", 110}, {"OpenCL C 1.2", 120}, {"OpenCL C 2.0", 200}, {"OpenCL C 3.0", 300}};

// Copies the next word of a list, and steps over it.
static bool take_word(const char **list, char word[static MAX_PATTERN]) {
    *list += strspn(*list, " ");
    size_t length = strcspn(*list, " ");
    *(char *)mempcpy(word, *list, min_size(length, MAX_PATTERN - 1)) = '\0';
    *list += length;
    return length;
}

bool matches_any(const char *patterns, const char *word) {
    for (char pattern[MAX_PATTERN]; take_word(&patterns, pattern);)
        if (!fnmatch(pattern, word, 0)) return true;
    return false;
}

static bool is_allowed(const struct review *review, const char *name) {
    const char *allowed = review->question->allowed;
    for (size_t i = 0; i < COUNT_OF(IMPLICATIONS); i++)
        if (matches_any(IMPLICATIONS[i].implied, name) && matches_any(allowed, IMPLICATIONS[i].name)) return true;
    return matches_any(allowed, name);
}

static bool has_feature(const struct review *review, const struct feature *feature) {
    const char *names = feature->names;
    for (char name[MAX_PATTERN]; take_word(&names, name);)
        if (is_allowed(review, name)) return true;
    unsigned version = review->language_version;
    return feature->since && version >= feature->since && (!feature->until || version <= feature->until);
}

bool is_granted(const struct review *review, const char *need) {
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (!strcmp(need, LANGUAGES[i].name)) return review->language_version >= LANGUAGES[i].version;
    for (size_t i = 0; i < COUNT_OF(FEATURES); i++)
        if (matches_any(FEATURES[i].names, need)) return has_feature(review, &FEATURES[i]);
    return is_allowed(review, need);
}

const char *list_features(const struct review *review, bool only_granted) {
    const char *list = review->question->allowed;
    for (size_t i = 0; i < COUNT_OF(FEATURES); i++)
        if (!only_granted || has_feature(review, &FEATURES[i]))
            list = job_format(review->job, "%s %s", list, FEATURES[i].names);
    return list;
}
