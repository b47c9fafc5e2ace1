/* Keeps a rank's accesses in order with other hosts': by locks where those were asked for, and by
 * flushing and dropping the cache on a weak store.
 *
 * A store is weak where hosts do not see each other's writes at once: on clients that write behind,
 * and under a group lock. Reads there do not come from the cache, so the only danger is a write
 * that has not been flushed. Only a write-only handle leaves one so, until a collective call
 * depends on it. All of this is for the store's owner. */
#ifndef OFS_COHERENCE_H
#define OFS_COHERENCE_H

#include "../op/op.h"
#include "../storage/store.h"

struct ofs_coherence {
    struct ofs_store *store;
    bool readable, writable; /* the handle */
    bool writes_behind, grouped;
    struct ofs_range own;        /* where this rank may have unflushed writes */
    struct ofs_range collective; /* and where any rank may, from collective calls */
};

/* What a rank does to the file. */
struct ofs_access {
    enum ofs_direction direction;
    struct ofs_range range; /* that it reaches itself; may be empty */
    struct ofs_range all;   /* that the collective call does, if it is part of one */
    bool aggregated;        /* so it may be for other ranks, or be rewritten by them */
    bool sieves;            /* a write that may read too */
    bool locks;
    struct ofs_range ahead; /* to lock ahead; may be empty */
};

/* What a rank tells the others before a collective call, so that they can flush if need be. */
struct ofs_unflushed {
    struct ofs_range reach; /* of its unflushed writes and its access; OFS_NO_BOUNDS for none */
    bool exists;
    bool meets_own, meets_collective; /* the access depends on such writes */
};

void ofs_coherence_init(struct ofs_coherence *coherence, struct ofs_store *store, bool readable,
                        bool writable);

/* `has_rivals` is false if no other host can have the file open. */
void ofs_coherence_set(struct ofs_coherence *coherence, const struct ofs_filesystem *filesystem,
                       bool has_rivals, bool grouped);

/* Around each access. The second follows only if the first succeeds, and takes the access's error.
 */
ofs_error ofs_coherence_before(struct ofs_coherence *coherence, const struct ofs_access *access);
ofs_error ofs_coherence_after(struct ofs_coherence *coherence, const struct ofs_access *access,
                              ofs_error error);

enum ofs_sync {
    OFS_FLUSH, /* other hosts see this rank's writes */
    OFS_CLOSE, /* the servers have them */
    OFS_SYNC,  /* they are on disk, and later reads see what other handles have synchronised */
};

/* All ranks call it, and then agree. But for OFS_FLUSH, it also returns any earlier flush's
 * failure. */
ofs_error ofs_coherence_sync(struct ofs_coherence *coherence, enum ofs_sync kind);

/* The size of the file, with all that this handle's stored operations have written. */
ofs_error ofs_coherence_size(struct ofs_coherence *coherence, int64_t *bytes);

/* These two only tell. The second is whether a write is seen on all hosts once it has returned. */
struct ofs_unflushed ofs_coherence_unflushed(const struct ofs_coherence *coherence,
                                             struct ofs_range range);
bool ofs_is_visible_at_once(const struct ofs_coherence *coherence);

/* A client that writes behind may hold on to the size that its own last write gave. */
static inline bool ofs_must_resize_on_each_host(const struct ofs_coherence *coherence)
{
    return coherence->writes_behind;
}

#endif
