// A picture to read and a canvas to write, in ways whose results are exact: always the nearest pixel, real coordinates
// well within one, and normalised channels as the integers that they hold.
#include "fuzz/grammar.h"

static const char *const kind_names[] = {"image1d_t", "image2d_t", "image2d_array_t", "image3d_t"};

unsigned random_sampler(const struct scope *scope, bool normalised) {
    return normalised ? NORMALISED_COORDINATES | (CLAMP_TO_EDGE + below(scope, 4)) : CLAMP_TO_EDGE + below(scope, 2);
}

// Returns the type of its colours.
static struct type choose_format(const struct scope *scope, struct image *image) {
    image->channels = chance(scope, 60) ? 4 : 1 + below(scope, 2);
    image->element = below(scope, LONG);
    if (scope->facts & REALS && chance(scope, 70)) {
        image->normalised = chance(scope, 40);
        image->element = image->normalised ? UCHAR : FLOAT;
        return (struct type){FLOAT, 4};
    }
    return (struct type){is_signed(image->element) ? INT : UINT, 4};
}

static const char *suffix(struct type colour) {
    return colour.element == FLOAT ? "f" : colour.element == INT ? "i" : "ui";
}

static void write_picture(const struct scope *scope, struct image *image) {
    static const char *const vectors[][2] = {
        {"(int)(a)", "(float)(a)"},
        {"(int2)(a, b)", "(float2)(a, b)"},
        {"(int4)(a, b, c, 0)", "(float4)(a, b, c, 0.0f)"},
        {"(int4)(a, b, c, 0)", "(float4)(a, b, c, 0.0f)"},
    };
    static const char *const depths[] = {"1", "1", "(int)get_image_array_size(picture)", "get_image_depth(picture)"};
    *image = (struct image){chance(scope, 50) ? IMAGE_2D : below(scope, 4), {1, 1, 1}};
    image->size[0] = 1 + below(scope, 70);
    if (image->kind > IMAGE_1D) image->size[1] = 1 + below(scope, 12);
    if (image->kind > IMAGE_2D) image->size[2] = 2 + below(scope, 3);
    struct type colour = scope->generator->types[THE_PICTURE] = choose_format(scope, image);

    emit(scope, "#define WIDTH get_image_width(picture)\n#define HEIGHT %s\n#define DEPTH %s\n",
         image->kind == IMAGE_1D ? "1" : "get_image_height(picture)", depths[image->kind]);
    emit(scope, "#define PIXEL(a, b, c) %s\n#define POINT(a, b, c) %s\n", vectors[image->kind][0],
         vectors[image->kind][1]);
    emit(scope, "#define CENTRE(a, b, c) POINT((a) + 0.5f, (b) + 0.5f, (c) + 0.25f)\n");
    emit(scope, "#define SCALED(a, b, c) POINT(((a) + 0.5f) / WIDTH, ((b) + 0.5f) / HEIGHT, ((c) + 0.25f)%s)\n",
         image->kind == IMAGE_3D ? " / DEPTH" : "");
    bool normalised = scope->generator->trial->launches->sampler & NORMALISED_COORDINATES;
    emit(scope, "#define SAMPLED(a, b, c) %s(a, b, c)\n",
         normalised          ? "SCALED"
         : chance(scope, 50) ? "CENTRE"
                             : "PIXEL");
    emit(scope, "#define COLOUR(v) %s\n", image->normalised ? "rint(v * 255.0f)" : "v");
    emit(scope, "#define READ(how, where) COLOUR(read_image%s(picture, how, where))\n", suffix(colour));
    emit(scope, "#define FETCH(where) COLOUR(read_image%s(picture, where))\n", suffix(colour));
}

static void write_canvas(const struct scope *scope, struct image *image) {
    *image = (struct image){IMAGE_2D, {1, 1, 1}};
    image->size[0] = chance(scope, 50) ? 4u << below(scope, 5) : 1 + below(scope, 70);
    struct type colour = scope->generator->types[THE_CANVAS] = choose_format(scope, image);
    emit(scope,
         "#define WRITE(k, v) write_image%s(canvas, (int2)((int)k %% %u, (int)k / get_image_width(canvas)), %s)\n",
         suffix(colour), image->size[0], image->normalised ? "convert_float4(convert_uchar4_sat(v)) / 255.0f" : "v");
}

void write_image_definitions(struct scope scope) {
    static const char *const samplers[][3] = {
        {"inside", "FALSE", "NONE"}, {"nearest", "FALSE", "CLAMP_TO_EDGE"},   {"bordered", "FALSE", "CLAMP"},
        {"tiled", "TRUE", "REPEAT"}, {"mirrored", "TRUE", "MIRRORED_REPEAT"},
    };
    for (size_t i = 0; i < COUNT_OF(samplers); i++)
        emit(&scope, "constant sampler_t %s = CLK_NORMALIZED_COORDS_%s | CLK_ADDRESS_%s | CLK_FILTER_NEAREST;",
             samplers[i][0], samplers[i][1], samplers[i][2]);
    write_picture(&scope, &scope.generator->trial->picture);
    write_canvas(&scope, &scope.generator->trial->canvas);
}

void write_image_parameters(struct scope scope) {
    emit(&scope, "read_only %s picture, write_only image2d_t canvas, sampler_t sampler, ",
         kind_names[scope.generator->trial->picture.kind]);
}

// Ints near the picture.
const struct rule coordinates[] = {
    {2, "(int)x % 256", .unless = UNIFORM},
    {2, "(int)x % 256 + $counter % 4 - 2", .unless = UNIFORM},
    {2, "(int)y", .unless = UNIFORM},
    {3, "$small % 16"},
    {1, "(int)(char)$small"},
    {2, "$counter % 16"},
    {0},
};

#define ANYWHERE "($coordinate, $coordinate, $coordinate))"
#define WITHIN "((int)((uint)$small % WIDTH), (int)((uint)$small % HEIGHT), (int)((uint)$small % DEPTH)))"

const struct rule image_reads[] = {
    {2, "FETCH(PIXEL" WITHIN},
    {1, "READ(inside, PIXEL" WITHIN},
    {1, "READ(inside, CENTRE" WITHIN},
    {3, "READ(nearest, PIXEL" ANYWHERE},
    {1, "READ(nearest, CENTRE" ANYWHERE},
    {2, "READ(bordered, PIXEL" ANYWHERE},
    {1, "READ(bordered, CENTRE" ANYWHERE},
    {1, "READ(tiled, SCALED" ANYWHERE},
    {1, "READ(mirrored, SCALED" ANYWHERE},
    {4, "READ(sampler, SAMPLED" ANYWHERE},
    {0},
};
