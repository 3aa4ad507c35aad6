#include "fuzz/shrink.h"

#include <stdlib.h>
#include <string.h>

typedef bool test(const struct trial *trial);

static void drop_launches(struct trial *trial, test *still_fails) {
    for (unsigned i = trial->launch_count; i-- > 0 && trial->launch_count > 1;) {
        struct trial fewer = *trial;
        memmove(&fewer.launches[i], &fewer.launches[i + 1], (--fewer.launch_count - i) * sizeof *fewer.launches);
        if (still_fails(&fewer)) *trial = fewer;
    }
}

// Blanks fill the rest of the piece, so that all others stay where they are.
static bool replace(struct trial *trial, const struct piece *piece, test *still_fails) {
    char *text = trial->source.data + piece->start;
    size_t length = piece->end - piece->start, kept = strlen(piece->stand_in);
    if (length <= kept) return false;
    char *old = strndup(text, length);
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\n') text[i] = i < kept ? piece->stand_in[i] : ' ';
    bool fails = still_fails(trial);
    if (!fails) memcpy(text, old, length);
    free(old);
    return fails;
}

static bool replace_pieces(struct trial *trial, test *still_fails) {
    size_t count = trial->piece_count, replaced_until = 0;
    trial->piece_count = 0;
    for (const struct piece *piece = trial->pieces; piece < trial->pieces + count; piece++) {
        if (piece->start < replaced_until) continue;
        if (replace(trial, piece, still_fails))
            replaced_until = piece->end;
        else
            trial->pieces[trial->piece_count++] = *piece;
    }
    return trial->piece_count < count;
}

void shrink(struct trial *trial, test *still_fails) {
    do drop_launches(trial, still_fails);
    while (replace_pieces(trial, still_fails));
}
