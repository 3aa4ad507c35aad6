// A trial as a file, which keeps its meaning when the rules change.
#include "fuzz/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One description of each line serves both ways. Reading takes the line's next number, and a null line prints.
static void transfer(char **line, const char *label, void *field, size_t size) {
    uint64_t number = 0;
    if (line) {
        number = strtoull(*line + strcspn(*line, "0123456789"), line, 10);
        memcpy(field, &number, size);
    } else {
        memcpy(&number, field, size);
        printf("%s %" PRIu64, label, number);
    }
}

#define TRANSFER(label, field) transfer(line, label, &(field), sizeof(field))

static void transfer_choices(char **line, struct trial *trial) {
    TRANSFER("// seed", trial->seed);
    TRANSFER(", settings", trial->settings);
    TRANSFER(", width", trial->width);
    TRANSFER(", version", trial->version);
    TRANSFER(", reloaded", trial->reloaded);
    TRANSFER(", dimensions", trial->dimensions);
}

static void transfer_lanes(char **line, struct trial *trial) {
    for (unsigned i = 0; i < BUFFER_COUNT; i++) TRANSFER(i ? "" : "\n// lanes:", trial->lanes[i]);
}

static void transfer_image(char **line, const char *label, struct image *image) {
    TRANSFER(label, image->kind);
    for (unsigned axis = 0; axis < 3; axis++) TRANSFER(axis ? "" : ", size", image->size[axis]);
    TRANSFER(", channels", image->channels);
    TRANSFER(", element", image->element);
    TRANSFER(", normalised", image->normalised);
}

static void transfer_launch(char **line, struct launch *launch) {
    for (unsigned axis = 0; axis < 3; axis++) TRANSFER(axis ? "" : "\n// launch: global", launch->range.global[axis]);
    for (unsigned axis = 0; axis < 3; axis++) TRANSFER(axis ? "" : ", local", launch->range.local[axis]);
    for (unsigned axis = 0; axis < 3; axis++) TRANSFER(axis ? "" : ", offset", launch->range.offset[axis]);
    TRANSFER(", n", launch->n);
    TRANSFER(", reach", launch->reach);
    TRANSFER(", stop", launch->stop);
    TRANSFER(", edge", launch->edge);
    TRANSFER(", sampler", launch->sampler);
    TRANSFER(", side", launch->side);
    TRANSFER(", aliased", launch->aliased);
}

void print_trial(struct trial *trial) {
    transfer_choices(NULL, trial);
    transfer_lanes(NULL, trial);
    if (trial->picture.channels) transfer_image(NULL, "\n// picture: kind", &trial->picture);
    if (trial->canvas.channels) transfer_image(NULL, "\n// canvas: kind", &trial->canvas);
    for (unsigned i = 0; i < trial->launch_count; i++) transfer_launch(NULL, &trial->launches[i]);
    putchar('\n');

    // Shrinking leaves runs of blanks, and lines of nothing else.
    for (const char *line = text_string(&trial->source), *end; *line; line = end + !!*end) {
        end = strchrnul(line, '\n');
        const char *first = line + strspn(line, " ");
        if (first == end) continue;
        for (const char *at = line; at < end; at++)
            if (at < first || *at != ' ' || at[1] != ' ') putchar(*at);
        putchar('\n');
    }
}

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

static void read_line(char *line, struct trial *trial) {
    if (!starts_with(line, "//"))
        text_append(&trial->source, line, strlen(line));
    else if (starts_with(line, "// seed"))
        transfer_choices(&line, trial);
    else if (starts_with(line, "// inexact"))
        trial->is_inexact = true;
    else if (starts_with(line, "// lanes:"))
        transfer_lanes(&line, trial);
    else if (starts_with(line, "// picture:"))
        transfer_image(&line, NULL, &trial->picture);
    else if (starts_with(line, "// canvas:"))
        transfer_image(&line, NULL, &trial->canvas);
    else if (starts_with(line, "// launch:") && trial->launch_count < MAX_LAUNCHES)
        transfer_launch(&line, &trial->launches[trial->launch_count++]);
}

bool read_trial(const char *path, struct trial *trial) {
    *trial = (struct trial){0};
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) read_line(line, trial);
    free(line);
    fclose(file);
    return trial->dimensions && trial->lanes[0] && trial->source.length && trial->launch_count;
}
