/*
 * Each node's page cache, which the model has if dirty_mib is above 0.  Direct I/O goes past it.
 *
 * A call costs call_us and its copy.  A write also waits for its locks, for the rest of a page that
 * another node wrote, and while the node has more than dirty_mib to store.  A lock moves only when
 * its holder's data is stored.  A read waits for the pages that the node lacks, with no latency if
 * it follows on from the process's last, since a client reads ahead.
 */
#ifndef MODEL_CACHE_H
#define MODEL_CACHE_H

#include "storage.h"

enum {
    CACHE_MOST_NODES = 64
};

/* As storage_charge. */
double cache_charge(struct storage *storage, const struct constants *constants,
                    struct request request);

#endif
