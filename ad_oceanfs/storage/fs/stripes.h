/* How a file is striped over servers, and how a new one should be. */
#ifndef OFS_STRIPES_H
#define OFS_STRIPES_H

#include <stdbool.h>
#include <stdint.h>

/* All three file systems stripe in multiples of this. */
enum {
    OFS_STRIPE_GRAIN = 64 * 1024
};

enum ofs_striping_kind {
    OFS_STRIPING_NONE,
    OFS_STRIPING_LUSTRE,
    OFS_STRIPING_CEPH,
    OFS_STRIPING_BEEGFS
};

enum {
    OFS_MOST_COMPONENTS = 8
};

/* No pointers, so that it can be broadcast.
 *
 * A component starts where the one before it ends, and ends rise strictly. Stripes are numbered
 * from offset 0 of the file, not from the component's start. Of a Lustre layout with too many
 * components the last are kept, and the first of those then starts at 0.
 *
 * On CephFS `stripes` does not bound how many servers work at once, because each object of a file
 * is placed on its own. With one stripe, `stripe_bytes` is the size of an object. */
struct ofs_striping {
    int count; /* of components; 0 if unknown */
    struct ofs_component {
        int64_t end;          /* file offset; INT64_MAX for the last */
        int64_t stripe_bytes; /* a positive multiple of 64 KiB, not always a power of two */
        int stripes;          /* 0 if unknown, as for "all" before the component is first written */
    } components[OFS_MOST_COMPONENTS];

    /* Two ways for several hosts to write one stripe. See lustre_client.h. */
    bool locks_ahead;
    int64_t direct_bytes;
};

/* A count above what the file system has is cut down, so INT_MAX asks for all servers. */
struct ofs_striping_wish {
    int64_t stripe_bytes; /* 0 or less: not asked */
    int stripes;          /* 0 or less: not asked */
    int first_server;     /* -1: not asked. 0 is a server. Only Lustre can choose it. */
    /* Used if `stripes` is not asked, in a Lustre directory whose default is one stripe that nobody
     * chose for it. 0: none. */
    int suggested_stripes;
    /* Above 0, a Lustre server may hold several stripes: this many, if `stripes` is not asked. */
    int overstriping;
};

static inline bool ofs_asks_for_layout(const struct ofs_striping_wish *wish)
{
    return wish->stripe_bytes > 0 || wish->stripes > 0 || wish->first_server >= 0 ||
           wish->overstriping > 0;
}

static inline struct ofs_striping ofs_plain_striping(int64_t stripe_bytes, int stripes)
{
    return (struct ofs_striping){.count = 1, .components = {{INT64_MAX, stripe_bytes, stripes}}};
}

#endif
