// A trial as a file, which keeps its meaning when the rules change.
#include "fuzz/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Each format serves both to print and to scan.
#define TRIAL_FORMAT "// seed %" PRIu64 ", settings %u, width %u, version %u, reloaded %u, dimensions %u\n"
#define TRIAL_FIELDS(t) t seed, t settings, t width, t version, t reloaded, t dimensions
#define IMAGE_FORMAT "kind %u, size %u %u %u, channels %u, element %u, normalised %u\n"
#define IMAGE_FIELDS(i) i kind, i size[0], i size[1], i size[2], i channels, i element, i normalised
#define RANGE_FORMAT "// launch: global %zu %zu %zu, local %zu %zu %zu, offset %zu %zu %zu, "
#define SIZES(s) s[0], s[1], s[2]
#define LAUNCH_FORMAT RANGE_FORMAT "n %d, reach %d, stop %d, edge %u, sampler %u, side %u, aliased %u\n"
#define LAUNCH_FIELDS(l)                                                                                               \
    SIZES(l range.global), SIZES(l range.local), SIZES(l range.offset), l n, l reach, l stop, l edge, l sampler,       \
        l side, l aliased

void print_trial(const struct trial *trial) {
    printf(TRIAL_FORMAT "// lanes:", TRIAL_FIELDS(trial->));
    for (unsigned i = 0; i < BUFFER_COUNT; i++) printf(" %u", trial->lanes[i]);
    putchar('\n');
    if (trial->picture.channels) printf("// picture: " IMAGE_FORMAT, IMAGE_FIELDS(trial->picture.));
    if (trial->canvas.channels) printf("// canvas: " IMAGE_FORMAT, IMAGE_FIELDS(trial->canvas.));
    for (unsigned i = 0; i < trial->launch_count; i++) printf(LAUNCH_FORMAT, LAUNCH_FIELDS(trial->launches[i].));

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

static void read_line(char *line, struct trial *trial) {
    if (strncmp(line, "//", 2)) text_append(&trial->source, line, strlen(line));
    trial->is_inexact |= !strcmp(line, "// inexact\n");
    sscanf(line, TRIAL_FORMAT, TRIAL_FIELDS(&trial->));
    sscanf(line, "// picture: " IMAGE_FORMAT, IMAGE_FIELDS(&trial->picture.));
    sscanf(line, "// canvas: " IMAGE_FORMAT, IMAGE_FIELDS(&trial->canvas.));
    if (trial->launch_count < MAX_LAUNCHES)
        trial->launch_count += sscanf(line, LAUNCH_FORMAT, LAUNCH_FIELDS(&trial->launches[trial->launch_count].)) > 0;
    if (strncmp(line, "// lanes:", strlen("// lanes:"))) return;
    line += strlen("// lanes:");
    for (unsigned i = 0; i < BUFFER_COUNT; i++) trial->lanes[i] = max_size(strtoul(line, &line, 10), 1);
}

bool read_trial(const char *path, struct trial *trial) {
    *trial = (struct trial){0};
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) read_line(line, trial);
    free(line);
    fclose(file);
    return trial->dimensions && trial->lanes[0] && trial->launch_count;
}
