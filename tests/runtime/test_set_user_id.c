// A program with more rights than its caller does not write where the caller's settings say.
#include "support/child.h"
#include "support/runtime.h"
#include "support/scratch.h"

#include <limits.h>
#include <sys/auxv.h>

static void a_kernel_runs(void **state) {
    (void)state;
    cl_mem counter = make_counter();
    run_kernel(make_increment(counter), 1, 1);
    assert_int_equal(read_word(queue, counter, 0), 1);
}

// Runs this program with the variable set to `name` in an empty folder, and returns whether it leaves anything there.
// Linux takes a program for set-group-id if it starts with an effective group that is not its real one.
static bool writes_under(const char *variable, const char *name, bool is_set_id) {
    char folder[] = "/tmp/weft-test-XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/%s", folder, name);
    IN_A_CHILD {
        unsetenv("WEFT_CACHE");
        unsetenv("XDG_CACHE_HOME");
        unsetenv("HOME");
        setenv(variable, path, true);
        setenv("WEFT_TEST_DEVICE", "cpu", true);
        if (is_set_id) assert_int_equal(setegid(getgid() + 1), 0);
        execl("/proc/self/exe", "test_set_user_id", "a_kernel_runs", NULL);
        fail();
    }
    bool is_empty = !rmdir(folder);
    remove_tree(folder);
    return !is_empty;
}

static void settings_that_name_files_are_ignored(void **state) {
    (void)state;
    static const char *const SETTINGS[][2] = {
        {"WEFT_TRACE", "trace"}, {"WEFT_DUMP", ""}, {"WEFT_CACHE", ""}, {"XDG_CACHE_HOME", ""}, {"HOME", ""}};
    if (geteuid() || device_is_gpu()) skip();
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        assert_true(writes_under(SETTINGS[i][0], SETTINGS[i][1], false));
        assert_false(writes_under(SETTINGS[i][0], SETTINGS[i][1], true));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_kernel_runs),
                                       cmocka_unit_test(settings_that_name_files_are_ignored)};
    int status = RUN_ON_EACH_DEVICE(tests, argc, argv);
    // LeakSanitizer cannot trace such a process.
    if (getauxval(AT_SECURE)) _exit(status);
    return status;
}
