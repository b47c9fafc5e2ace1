/* Reads how a file is striped over servers, and sets that for a new file. */
#ifndef OFS_STRIPING_H
#define OFS_STRIPING_H

#include <stdint.h>
#include <sys/types.h>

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
};

struct ofs_striping ofs_striping_read(enum ofs_striping_kind kind, int fd);

/* A count above what the file system has is cut down, so INT_MAX asks for all servers. */
struct ofs_striping_wish {
    int64_t stripe_bytes; /* 0 or less: not asked */
    int stripes;          /* 0 or less: not asked */
    int first_server;     /* -1: not asked. 0 is a server. Only Lustre can choose it. */
    /* Used if `stripes` is not asked, in a Lustre directory whose default is one stripe that nobody
     * chose for it. 0: none. */
    int suggested_stripes;
};

/* Creates `name`, which has no slash, in `directory`, which may be an O_PATH descriptor. `flags`
 * are as for open(2); O_CREAT, O_EXCL and O_CLOEXEC are added. Returns a descriptor, or -1 with
 * errno, which is EEXIST if the file exists.
 *
 * The directory's default decides what the wish leaves open, and whatever part of it is refused.
 * `*refusal` is the errno of the first refusal, or 0. OFS_STRIPING_NONE ignores the wish. */
int ofs_striping_create(enum ofs_striping_kind kind, int directory, const char *name, int flags,
                        mode_t mode, struct ofs_striping_wish wish, int *refusal);

#endif
