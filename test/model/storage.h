/*
 * When a striped parallel file system would finish a request.  This part is only arithmetic.
 *
 * A request takes the longest of:
 *
 *   latency + bytes / stream     one client thread moves it
 *   its turn on the node's link
 *   latency + its turn on each server that holds one of its stripes
 *
 * A request for a lock unit that another node wrote last first holds that server up for a
 * revocation.  Readers hold no locks.  A lock taken ahead covers only its own stripes.
 *  cache.h puts a client's cache in front of this.
 */
#ifndef MODEL_STORAGE_H
#define MODEL_STORAGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    STORAGE_MOST_NODES = 1024,
    STORAGE_MOST_SERVERS = 1024,
    STORAGE_LOCKS = 1 << 16, /* units that are remembered */
    STORAGE_PAGES = 1 << 20, /* likewise */
    STORAGE_PAGE_BYTES = 4096
};

enum lock_unit {
    LOCK_NONE,   /* as under OceanFS's group lock */
    LOCK_BLOCK,  /* a stripe, as GPFS's tokens */
    LOCK_OBJECT, /* all of a file on one server, as Lustre's expanded extent locks */
};

struct constants {
    double latency, revocation, call; /* seconds */
    double dirty_seconds;             /* that a node's link needs for dirty_mib */

    double stream_rate, link_rate, server_rate; /* bytes a second */
    int64_t stripe_bytes;
    int servers;
    int ranks_per_node;
    long statfs_type;
    enum lock_unit lock_unit;
};

/* All zeros is idle storage. It holds no pointers, so that processes can share it. */
struct storage {
    double link_free[STORAGE_MOST_NODES], server_free[STORAGE_MOST_SERVERS];
    struct lock {
        uint64_t file;
        int node;
        bool held;
        double stored; /* when its holder's data is */
    } locks[STORAGE_LOCKS], locks_ahead[STORAGE_LOCKS];
    double node_stored[STORAGE_MOST_NODES];
    struct page {
        uint64_t file;
        uint64_t nodes; /* a bit for each that has it */
        double arrival;
        bool written;
    } pages[STORAGE_PAGES];
    long requests, bytes, revocations;
};

struct request {
    uint64_t file; /* any number that tells it from other files */
    int node;
    bool writing, direct;
    bool follows; /* on from the last read of its process */
    int64_t offset, bytes;
    double began;
};

/* Reads "key=value,...", where a key's last value holds and `slow` stretches all times.
 * Says what is wrong on standard error, and returns false, unless it makes a whole model. */
bool storage_parse(const char *text, struct constants *constants);

/* Queues the request, and returns when it is done. The caller keeps other callers out. */
double storage_charge(struct storage *storage, const struct constants *constants,
                      struct request request);

/* Its steps: when the node has the locks, and when the bytes have crossed the link and the servers.
 */
double storage_lock(struct storage *storage, const struct constants *constants,
                    const struct request *request);
double storage_move(struct storage *storage, const struct constants *constants,
                    const struct request *request);

/* Lustre's lockahead. It asks one server after another. */
double storage_lock_ahead(struct storage *storage, const struct constants *constants,
                          struct request request);

/* Keeps a write's locks with its node until then. */
void storage_hold_until(struct storage *storage, const struct constants *constants,
                        const struct request *request, double when);

/* Each file starts at a place of its own in the tables. */
static inline uint64_t storage_place(uint64_t file)
{
    return file * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static inline double later(double a, double b)
{
    return a > b ? a : b;
}

#endif
