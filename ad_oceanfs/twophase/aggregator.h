/* An aggregator's collective buffers, on their way to and from the storage.
 *
 * It opens its domain's chunks in order, each with a free buffer: at once for a write, and after
 * reading ahead for a read. When every team is past a chunk it retires it, and for a write submits
 * it. A buffer is free again as soon as its own request is done, so a slow request holds up no
 * other. After a failure it goes on without the storage, so that nobody waits for it. */
#ifndef OFS_AGGREGATOR_H
#define OFS_AGGREGATOR_H

#include "context.h"

/* How an aggregator reaches the storage in one call. */
struct ofs_buffering {
    struct ofs_queue *queue;
    const struct ofs_policy *policy;
    int64_t slice_bytes; /* the least that is worth a thread, if several share a buffer; or 0 */
    bool blocking;       /* the program waits for the storage, and has nothing else to do */
    bool exchange_first; /* it goes on once the aggregators have its data */
    bool spread;         /* over the servers; the same on all ranks */
};

struct ofs_aggregator {
    struct ofs_buffering buffering;
    struct ofs_batch batch;
    int domain;
    int64_t chunks, opened, retired;
    struct ofs_buffer_state *free; /* the last one used comes first, since it is in the cache */
    int made, in_use;              /* buffers */
    int64_t eof;
    int64_t covered_bytes;     /* that it has written */
    double began, busy_before; /* for the report */
};

void ofs_aggregator_begin(struct ofs_aggregator *aggregator, const struct ofs_context *context,
                          int domain, struct ofs_buffering buffering);

/* No team needs a round before `round` any more. Returns whether all is stored. */
bool ofs_aggregator_poll(struct ofs_aggregator *aggregator, struct ofs_context *context,
                         int64_t round);

#endif
