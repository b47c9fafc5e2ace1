#include "layout.h"
#include "../util/pages.h"

#include <stdlib.h>

static const struct ofs_shape nothing = {NULL, 0};

struct ofs_layout *ofs_layout_new(void)
{
    struct ofs_layout *layout = calloc(1, sizeof *layout);

    if (layout)
        atomic_init(&layout->users, 1);
    return layout;
}

struct ofs_layout *ofs_layout_retain(struct ofs_layout *layout)
{
    atomic_fetch_add(&layout->users, 1);
    return layout;
}

void ofs_layout_release(struct ofs_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->users, 1) > 1)
        return;
    while (layout->owned) {
        struct ofs_node *node = layout->owned;
        layout->owned = node->next_owned;
        free(node->offsets);
        free(node->before);
        free(node->children);
        free(node);
    }
    free(layout);
}

static struct ofs_shape give_up(struct ofs_layout *layout, enum ofs_cause cause)
{
    layout->error = ofs_first_error(layout->error, ofs_fail(cause));
    return nothing;
}

static struct ofs_node *own(struct ofs_layout *layout, struct ofs_node value)
{
    struct ofs_node *node = malloc(sizeof *node);

    if (!node) {
        give_up(layout, OFS_E_MEMORY);
        return NULL;
    }
    *node = value;
    node->next_owned = layout->owned;
    layout->owned = node;
    return node;
}

/* How a node and what comes after it, `distance` further on, are ordered. */
static enum ofs_order order_after(const struct ofs_node *node, int64_t distance)
{
    if (distance < node->last)
        return OFS_SHUFFLED;
    return distance < node->span.end && node->order == OFS_ASCENDING ? OFS_OVERLAPPING
                                                                     : node->order;
}

bool ofs_repeat_node(struct ofs_node *node, const struct ofs_node *child, int64_t count,
                     int64_t stride)
{
    int64_t bytes, reach, period;
    struct ofs_range span;

    if (count == 1) {
        *node = *child;
        return true;
    }
    if (!ofs_scale(count, child->bytes.value, 0, &bytes) ||
        !ofs_scale(count - 1, stride, 0, &reach) ||
        !ofs_scale(1, ofs_min(reach, 0), child->span.first, &span.first) ||
        !ofs_scale(1, ofs_max(reach, 0), child->span.end, &span.end))
        return false;
    if (child->kind == OFS_PIECE && stride == child->bytes.value) {
        *node = ofs_piece_node(bytes);
        return true;
    }
    if (child->kind == OFS_REPEAT && ofs_scale(child->count, child->stride.value, 0, &period) &&
        stride == period)
        return ofs_repeat_node(node, child->child, count * child->count, child->stride.value);

    *node = (struct ofs_node){.kind = OFS_REPEAT,
                              .order = order_after(child, stride),
                              .depth = child->depth,
                              .bytes = ofs_divisor(bytes),
                              .pieces = count * child->pieces,
                              .span = span,
                              .last = reach + child->last,
                              .grain = child->grain | (uint64_t)stride,
                              .count = count,
                              .stride = ofs_divisor(stride),
                              .child = child};
    return true;
}

struct ofs_shape ofs_layout_piece(struct ofs_layout *layout, int64_t bytes)
{
    if (bytes >= OFS_LIMIT)
        return give_up(layout, OFS_E_TOO_FAR);
    return (struct ofs_shape){bytes > 0 ? own(layout, ofs_piece_node(bytes)) : NULL, 0};
}

struct ofs_shape ofs_layout_repeat(struct ofs_layout *layout, struct ofs_shape shape, int64_t count,
                                   int64_t stride)
{
    struct ofs_node node;

    if (!shape.node || count <= 0)
        return nothing;
    if (count == 1)
        return shape;
    if (!ofs_repeat_node(&node, shape.node, count, stride))
        return give_up(layout, OFS_E_TOO_FAR);
    return (struct ofs_shape){own(layout, node), shape.origin};
}

struct ofs_shape ofs_layout_shift(struct ofs_layout *layout, struct ofs_shape shape, int64_t index,
                                  int64_t unit)
{
    if (shape.node && !ofs_scale(index, unit, shape.origin, &shape.origin))
        return give_up(layout, OFS_E_TOO_FAR);
    return shape;
}

struct ofs_list ofs_list_begin_in(struct ofs_layout *layout, int64_t room, int64_t *offsets)
{
    struct ofs_list list = {layout, own(layout, (struct ofs_node){.kind = OFS_LIST}), room, 0,
                            INT64_MIN};

    if (!list.node) {
        free(offsets);
        return list;
    }
    list.node->offsets = offsets;
    list.node->before = ofs_bulk(room, sizeof(int64_t));
    if (!offsets || !list.node->before)
        give_up(layout, OFS_E_MEMORY);
    return list;
}

struct ofs_list ofs_list_begin(struct ofs_layout *layout, int64_t room)
{
    return ofs_list_begin_in(layout, room, ofs_bulk(room, sizeof(int64_t)));
}

/* Turns an offset into one from the list's first byte, and takes in an entry's span and order. */
static inline bool place(struct ofs_node *node, int64_t *origin, int64_t *offset,
                         struct ofs_range span, int64_t bytes)
{
    if (node->count == 0)
        *origin = *offset;
    if (!ofs_scale(-1, *origin, *offset, offset) || *offset + span.first <= -OFS_LIMIT ||
        *offset + span.end >= OFS_LIMIT || node->bytes.value + bytes >= OFS_LIMIT)
        return false;
    if (*offset + span.first < node->span.end) {
        node->order = order_after(node, *offset);
        node->span.first = ofs_min(node->span.first, *offset + span.first);
    }
    node->span.end = ofs_max(node->span.end, *offset + span.end);
    node->offsets[node->count] = *offset;
    node->before[node->count] = node->bytes.value;
    node->bytes.value += bytes;
    return true;
}

/* The usual case, of pieces that ascend and are nowhere near the limit, takes no branch. If it
 * turns out not to hold, this has changed only what lies past the last entry. */
static bool add_ascending(struct ofs_list *list, const struct ofs_piece *pieces, int count)
{
    struct ofs_node *node = list->node;
    int64_t *offsets = node->offsets, *before = node->before;
    int64_t entries = node->count;
    uint64_t origin = (uint64_t)list->origin, end = (uint64_t)list->open_end;
    uint64_t total = (uint64_t)node->bytes.value, grain = 0, steps = 0;

    if (entries == 0 || list->open_end != node->span.end)
        return false;
    for (const struct ofs_piece *piece = pieces; piece < pieces + count; piece++) {
        uint64_t offset = (uint64_t)piece->offset - origin, bytes = (uint64_t)piece->bytes;
        offsets[entries] = (int64_t)offset;
        before[entries] = (int64_t)total;
        entries += offset != end;
        steps |= (offset - end) | (bytes - 1);
        grain |= offset | bytes;
        total += bytes;
        end = offset + bytes;
    }
    if (steps >> 48 || (end | total) >> 61 || count >> 12)
        return false;
    node->pieces += entries - node->count;
    node->last = entries > node->count ? offsets[entries - 1] : node->last;
    node->count = entries;
    node->grain |= grain;
    node->bytes.value = (int64_t)total;
    node->span.end = list->open_end = (int64_t)end;
    return true;
}

void ofs_list_add_pieces(struct ofs_list *list, const struct ofs_piece *pieces, int count)
{
    if (list->layout->error || add_ascending(list, pieces, count))
        return;

    /* Copies, which can stay in registers. */
    struct ofs_node node = *list->node;
    int64_t origin = list->origin, open_end = list->open_end;

    for (const struct ofs_piece *piece = pieces; piece < pieces + count; piece++) {
        int64_t offset = piece->offset, bytes = piece->bytes;
        if (bytes == 0)
            continue;
        if (!place(&node, &origin, &offset, (struct ofs_range){0, bytes}, bytes)) {
            give_up(list->layout, OFS_E_TOO_FAR);
            return;
        }
        /* No branch, since whether a piece touches the last one is as good as random. */
        int64_t separate = offset != open_end;
        node.count += separate;
        node.pieces += separate;
        node.last += (offset - node.last) & -separate;
        node.grain |= (uint64_t)(offset | bytes);
        open_end = offset + bytes;
    }
    *list->node = node;
    list->origin = origin;
    list->open_end = open_end;
}

void ofs_list_add_piece(struct ofs_list *list, int64_t offset, int64_t bytes)
{
    ofs_list_add_pieces(list, &(struct ofs_piece){offset, bytes}, 1);
}

void ofs_list_add(struct ofs_list *list, struct ofs_shape shape)
{
    struct ofs_node *node = list->node;
    const struct ofs_node *child = shape.node;
    int64_t offset = shape.origin;

    if (child && child->kind == OFS_PIECE) {
        ofs_list_add_piece(list, offset, child->bytes.value);
        return;
    }
    if (!child || list->layout->error)
        return;
    if (!node->children)
        node->children = ofs_bulk(list->room, sizeof(struct ofs_node *));
    if (!node->children || !place(node, &list->origin, &offset, child->span, child->bytes.value)) {
        give_up(list->layout, node->children ? OFS_E_TOO_FAR : OFS_E_MEMORY);
        return;
    }
    node->children[node->count++] = child;
    node->order = (enum ofs_order)ofs_max(node->order, child->order);
    node->depth = (int)ofs_max(node->depth, child->depth + 1);
    node->pieces += child->pieces;
    node->last = offset + child->last;
    node->grain |= (uint64_t)offset | child->grain;
    list->open_end = INT64_MIN;
}

/* Whether a list is only equal entries at equal distances, as many indexed types are. */
static bool is_regular(const struct ofs_node *node)
{
    for (int64_t i = 1; i < node->count; i++)
        if (node->offsets[i] - node->offsets[i - 1] != node->offsets[1] ||
            node->before[i + 1] - node->before[i] != node->before[1] ||
            (node->children && node->children[i] != node->children[0]))
            return false;
    return true;
}

/* Merging may have left much of an array unused. */
static void fit(int64_t **array, int64_t count, int64_t room)
{
    int64_t *smaller = count < room ? realloc(*array, (size_t)(count + 1) * sizeof **array) : NULL;

    *array = smaller ? smaller : *array;
}

struct ofs_shape ofs_list_end(struct ofs_list *list)
{
    struct ofs_node *node = list->node;

    if (list->layout->error || node->count == 0)
        return nothing;
    if (node->depth > OFS_MAX_DEPTH)
        return give_up(list->layout, OFS_E_TOO_DEEP);
    node->before[node->count] = node->bytes.value;
    node->bytes = ofs_divisor(node->bytes.value);
    if (!is_regular(node)) {
        fit(&node->offsets, node->count, list->room);
        fit(&node->before, node->count, list->room);
        return (struct ofs_shape){node, list->origin};
    }

    struct ofs_shape entry = {node->children ? node->children[0] : NULL, 0};
    int64_t stride = node->offsets[1];
    if (!entry.node)
        entry = ofs_layout_piece(list->layout, node->before[1]);
    entry.origin = list->origin;
    free(node->offsets);
    free(node->before);
    node->offsets = node->before = NULL;
    return ofs_layout_repeat(list->layout, entry, node->count, stride);
}
