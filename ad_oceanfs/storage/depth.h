/* How many requests a node keeps in flight.
 *
 * While the storage has room for more, a request takes as long in company as it does alone. Once
 * it takes much longer, requests are only queueing somewhere. So the depth rises in the first case
 * and falls in the second, as TCP Vegas does with its window. */
#ifndef OFS_DEPTH_H
#define OFS_DEPTH_H

#include <stdbool.h>
#include <stdint.h>

enum {
    OFS_LEAST_DEPTH = 2,  /* so that the next request is always on its way */
    OFS_FIRST_DEPTH = 10, /* one stream gets about a tenth of a node's link */
    OFS_MOST_DEPTH = 32,
};

struct ofs_depth {
    int requests;
    int64_t bytes;  /* of the requests that are being compared */
    double fastest; /* of those, in seconds */
};

/* Learns from a finished request. `held_back` says that the depth was keeping others waiting. */
void ofs_depth_learn(struct ofs_depth *depth, int64_t bytes, double seconds, bool held_back);

#endif
