// weft cache: shows and clears the disk cache.
#include "api/ext/tools.h"
#include "cli/cli.h"

#include <string.h>

static int cache(char **operands) {
    const char *action = operands[0] ?: "show";
    bool clears = !strcmp(action, "clear");
    if (!clears && strcmp(action, "show")) stop(STATUS_USAGE, "'%s' is neither show nor clear", action);

    struct cache_survey survey;
    require_success(CALL(weft_survey_cache, &survey));
    if (!survey.folder) {
        puts("The cache is off: see WEFT_CACHE, WEFT_DUMP and HOME.");
    } else if (clears) {
        require_success(CALL(weft_clear_cache));
        printf("Removed %zu %s (%s) from %s\n", survey.entries, survey.entries == 1 ? "entry" : "entries",
               format_size(survey.size), survey.folder);
    } else {
        printf("Folder   %s\nEntries  %zu\nSize     %s of %s\n", survey.folder, survey.entries,
               format_size(survey.size), format_size(survey.limit));
    }
    return 0;
}

const struct subcommand CACHE = {
    .name = "cache",
    .operands = "[show|clear]",
    .summary = "Show or clear the cache of compiled programs",
    .description = "Shows the folder and the size of the cache of compiled programs, or clears it. WEFT_CACHE names "
                   "the folder, and WEFT_CACHE_SIZE the most bytes that it holds.\n"
                   "Clearing removes only Weft's own files, and is safe while programs run.",
    .most_operands = 1,
    .run = cache,
};
