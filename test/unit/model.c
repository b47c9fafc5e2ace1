#include "unit.h"

#include <stdlib.h>

enum {
    MOST_TILE = 2048 /* bytes */
};

/* A shape, and the offsets of its bytes. */
struct tile {
    struct ofs_shape shape;
    int64_t count;
    int64_t offsets[MOST_TILE];
};

struct maker {
    struct ofs_layout *layout;
    bool ascending;
    int64_t grain;
};

static int64_t end_of(const struct tile *tile)
{
    int64_t end = 0;

    for (int64_t i = 0; i < tile->count; i++)
        end = ofs_max(end, tile->offsets[i] + 1);
    return end;
}

/* A step that clears `end` if the layout must ascend, often with no gap. */
static int64_t step_past(const struct maker *maker, int64_t end)
{
    if (!maker->ascending && between(0, 2) == 0)
        return between(-20, 20) * maker->grain;
    return end + ofs_max(between(-4, 12), 0) * maker->grain;
}

static void append(struct tile *tile, const struct tile *part, int64_t shift)
{
    for (int64_t i = 0; i < part->count; i++)
        tile->offsets[tile->count++] = part->offsets[i] + shift;
}

static void make_tile(const struct maker *maker, struct tile *tile, int depth, int64_t room)
{
    struct tile part;
    int64_t count = between(1, 12);

    tile->count = 0;
    if (depth == 0 || room < count * maker->grain) {
        int64_t grains = between(0, 4) ? between(1, 9) : between(1, 100);
        for (; tile->count < ofs_min(grains, room / maker->grain) * maker->grain; tile->count++)
            tile->offsets[tile->count] = tile->count;
        tile->shape = ofs_layout_piece(maker->layout, tile->count);
    } else if (between(0, 1)) {
        make_tile(maker, &part, depth - 1, room / count);
        int64_t stride = step_past(maker, end_of(&part));
        for (int64_t i = 0; i < count; i++)
            append(tile, &part, i * stride);
        tile->shape = ofs_layout_repeat(maker->layout, part.shape, count, stride);
    } else {
        struct ofs_list list = ofs_list_begin(maker->layout, 2 * count);
        for (int64_t i = 0; i < count; i++) {
            int64_t shift = step_past(maker, end_of(tile));
            make_tile(maker, &part, (int)between(0, depth - 1), room / count);
            append(tile, &part, shift);
            ofs_list_add(&list, ofs_layout_shift(maker->layout, part.shape, shift, 1));
            ofs_list_add_piece(&list, between(-99, 99), 0);
        }
        tile->shape = ofs_list_end(&list);
    }
}

void random_model(struct model *model, bool ascending, int64_t bytes, int64_t grain)
{
    struct maker maker = {ofs_layout_new(), ascending, grain};
    struct tile tile;

    if (!maker.layout)
        abort();
    ofs_layout_release(model->layout);
    model->layout = maker.layout;
    make_tile(&maker, &tile, (int)between(0, 4), MOST_TILE);
    if (tile.count == 0)
        abort();
    maker.layout->root = tile.shape;
    maker.layout->extent = step_past(&maker, end_of(&tile));

    int64_t first = between(0, 3 * tile.count) / grain * grain, lowest = INT64_MAX;
    for (int64_t i = 0; i < bytes; i++) {
        model->offsets[i] = (first + i) / tile.count * maker.layout->extent +
                            tile.offsets[(first + i) % tile.count];
        lowest = ofs_min(lowest, model->offsets[i]);
    }
    int64_t shift = between(0, 50) * grain - lowest;
    model->span = (struct ofs_range){lowest + shift, 0};
    for (int64_t i = 0; i < bytes; i++) {
        model->offsets[i] += shift;
        model->span.end = ofs_max(model->span.end, model->offsets[i] + 1);
    }
    EXPECT(maker.layout->error, OFS_OK);
    EXPECT(ofs_pattern_tile(&model->pattern, maker.layout, shift,
                            (struct ofs_range){first, first + bytes}),
           OFS_OK);
}
