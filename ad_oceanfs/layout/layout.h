/* An access pattern as a compact tree.
 *
 * A vector or a subarray costs a few nodes however many pieces it has, and an irregular list costs
 * 16 bytes a piece. Builders merge what is adjacent and drop what is empty. The data bytes of a
 * node, in order, are its "stream". Offsets in a node count from the first byte of its stream. */
#ifndef OFS_LAYOUT_H
#define OFS_LAYOUT_H

#include "../util/arith.h"
#include "../util/error.h"

#include <stdatomic.h>

enum {
    OFS_MAX_DEPTH = 1024
};

enum ofs_node_kind {
    OFS_PIECE,
    OFS_REPEAT,
    OFS_LIST,
};

/* From best to worst. */
enum ofs_order {
    OFS_ASCENDING,   /* each piece starts at or after the end of the one before */
    OFS_OVERLAPPING, /* each piece starts at or after the start of the one before */
    OFS_SHUFFLED,
};

struct ofs_node {
    enum ofs_node_kind kind;
    enum ofs_order order;
    int depth;
    struct ofs_divisor bytes; /* of data */
    int64_t pieces;
    struct ofs_range span;
    int64_t last;   /* where the last piece starts */
    uint64_t grain; /* every offset and length ORed together: its low zeros are their alignment */
    int64_t count;  /* repetitions, or entries */

    struct ofs_divisor stride; /* OFS_REPEAT; may be zero or negative */
    const struct ofs_node *child;

    int64_t *offsets;                 /* OFS_LIST: where each entry starts, */
    int64_t *before;                  /* the stream bytes before it, with the total at the end, */
    const struct ofs_node **children; /* and its node; NULL, or a NULL array, for plain pieces */

    struct ofs_node *next_owned;
};

/* A node placed at an offset. No node means no data. */
struct ofs_shape {
    const struct ofs_node *node;
    int64_t origin;
};

/* Owns the nodes of one tree. A builder that fails sets `error` and returns an empty shape, so
 * callers check once, at the end. */
struct ofs_layout {
    struct ofs_shape root;
    int64_t extent; /* from one copy of the root to the next */
    ofs_error error;
    struct ofs_node *owned;
    atomic_int users;
};

struct ofs_layout *ofs_layout_new(void);
struct ofs_layout *ofs_layout_retain(struct ofs_layout *layout);
void ofs_layout_release(struct ofs_layout *layout);

struct ofs_shape ofs_layout_piece(struct ofs_layout *layout, int64_t bytes);
struct ofs_shape ofs_layout_repeat(struct ofs_layout *layout, struct ofs_shape shape, int64_t count,
                                   int64_t stride);

/* Moves a shape by index * unit bytes. */
struct ofs_shape ofs_layout_shift(struct ofs_layout *layout, struct ofs_shape shape, int64_t index,
                                  int64_t unit);

/* Builds a list of at most `room` entries. */
struct ofs_list {
    struct ofs_layout *layout;
    struct ofs_node *node;
    int64_t room;
    int64_t origin;
    int64_t open_end; /* where the last entry ends, if it is a plain piece that can still grow */
};

struct ofs_piece {
    int64_t offset, bytes;
};

struct ofs_list ofs_list_begin(struct ofs_layout *layout, int64_t room);

/* The same, but the offsets go to an array from ofs_bulk, which the layout takes over. Entry i
 * overwrites no element past i, so the caller can still be reading the later ones. */
struct ofs_list ofs_list_begin_in(struct ofs_layout *layout, int64_t room, int64_t *offsets);

void ofs_list_add_piece(struct ofs_list *list, int64_t offset, int64_t bytes);
void ofs_list_add_pieces(struct ofs_list *list, const struct ofs_piece *pieces, int count);
void ofs_list_add(struct ofs_list *list, struct ofs_shape shape);
struct ofs_shape ofs_list_end(struct ofs_list *list);

/* Nodes that the caller stores, for the top of one request. */
static inline struct ofs_node ofs_piece_node(int64_t bytes)
{
    return (struct ofs_node){.kind = OFS_PIECE,
                             .bytes = ofs_divisor(bytes),
                             .pieces = 1,
                             .span = {0, bytes},
                             .grain = (uint64_t)bytes};
}

/* False if past the limit. */
bool ofs_repeat_node(struct ofs_node *node, const struct ofs_node *child, int64_t count,
                     int64_t stride);

#endif
