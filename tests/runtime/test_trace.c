// WEFT_TRACE. A child process does some work, since a trace is complete only once its process has exited.
#include "support/runtime.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 1 << 18, SIZE = WORDS * sizeof(cl_uint) };

static cJSON *trace;
static char folder[] = "/tmp/weft trace XXXXXX";

// A chain of write, kernel and read. The buffer starts on the host, so a GPU needs a move for the half not written.
static void do_some_work(void **state) {
    (void)state;
    static cl_uint words[WORDS], input[WORDS];
    cl_mem buffer = make_flagged_buffer(CL_MEM_USE_HOST_PTR, SIZE, words);
    cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event written = start_write(unordered, buffer, input, SIZE / 2);
    cl_event computed = launch_items(unordered, make_increment(buffer), 0, WORDS, written);
    assert_ok(clEnqueueReadBuffer(unordered, buffer, CL_TRUE, 0, SIZE, input, 1, &computed, NULL));
    assert_int_equal(input[WORDS - 1], 1);
}

static const char *text_of(const cJSON *event, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(event, key)) ?: "";
}

static double number_of(const cJSON *event, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(event, key));
}

static const cJSON *find_span(const char *category, const char *name) {
    const cJSON *event;
    cJSON_ArrayForEach(event, trace) {
        if (!strcmp(text_of(event, "cat"), category) && !strcmp(text_of(event, "name"), name)) return event;
    }
    return NULL;
}

// The name of the span's group ("process_name", by "pid") or track ("thread_name", by "tid").
static const char *label_of(const cJSON *span, const char *label, const char *key) {
    const cJSON *event;
    cJSON_ArrayForEach(event, trace) {
        if (!strcmp(text_of(event, "name"), label) && number_of(event, key) == number_of(span, key))
            return text_of(cJSON_GetObjectItem(event, "args"), "name");
    }
    return "";
}

static bool touches(const cJSON *arrow_end, const char *phase, const cJSON *span) {
    return !strcmp(text_of(arrow_end, "ph"), phase) && number_of(arrow_end, "tid") == number_of(span, "tid") &&
           number_of(arrow_end, "ts") == number_of(span, "ts");
}

static void expect_dependency(const cJSON *from, const cJSON *to) {
    assert_non_null(from);
    assert_non_null(to);
    assert_true(number_of(from, "ts") + number_of(from, "dur") <= number_of(to, "ts") + 0.002);
    const cJSON *tail, *head;
    cJSON_ArrayForEach(tail, trace) {
        cJSON_ArrayForEach(head, trace) {
            if (touches(tail, "s", from) && touches(head, "f", to) && number_of(tail, "id") == number_of(head, "id"))
                return;
        }
    }
    fail_msg("no arrow from %s to %s", text_of(from, "name"), text_of(to, "name"));
}

static void it_shows_calls_and_builds(void **state) {
    (void)state;
    assert_non_null(find_span("api", "clEnqueueNDRangeKernel"));
    assert_true(number_of(find_span("api", "clBuildProgram"), "dur") > 0);
    assert_true(number_of(find_span("generate", "increment"), "dur") > 0);
}

static void it_shows_commands_and_their_dependencies(void **state) {
    (void)state;
    const cJSON *kernel = find_span("kernel", "increment");
    expect_dependency(find_span("command", "write"), kernel);
    expect_dependency(kernel, find_span("command", "read"));
    assert_string_equal(label_of(kernel, "thread_name", "tid"), "compute 0");
}

static void it_shows_a_gpus_engines_and_moves(void **state) {
    (void)state;
    const cJSON *kernel = find_span("kernel", "increment"), *move = find_span("move", "move");
    if (strncmp(label_of(kernel, "process_name", "pid"), "GPU", 3) != 0) {
        assert_null(move);
        return;
    }
    expect_dependency(move, kernel);
    assert_true(number_of(cJSON_GetObjectItem(move, "args"), "bytes") == SIZE / 2.0);
    assert_string_equal(label_of(move, "thread_name", "tid"), "upload 0");
    assert_string_equal(label_of(find_span("command", "read"), "thread_name", "tid"), "download 0");
}

static cJSON *read_json(const char *path) {
    static char text[MIB];
    FILE *file = fopen(path, "r");
    if (!file) return NULL;
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    return cJSON_ParseWithLengthOpts(text, length + 1, NULL, true);
}

int main(int argc, char **argv) {
    char path[sizeof folder + 16];
    if (!mkdtemp(folder)) return EXIT_FAILURE;
    snprintf(path, sizeof path, "%s/a \"trace\"", folder);
    if (fork() == 0) {
        const struct CMUnitTest work[] = {cmocka_unit_test(do_some_work)};
        setenv("WEFT_TRACE", path, true);
        return RUN_ON_ALL_DEVICES(work, argc, argv);
    }
    int status = -1;
    wait(&status);
    trace = read_json(path);
    unlink(path);
    rmdir(folder);
    if (status != 0 || !trace) {
        fprintf(stderr, "the traced process failed, or left no valid JSON\n");
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_shows_calls_and_builds),
        cmocka_unit_test(it_shows_commands_and_their_dependencies),
        cmocka_unit_test(it_shows_a_gpus_engines_and_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
