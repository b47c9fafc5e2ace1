/* How a call may reach the file: what it does about holes, and the size of its requests. */
#ifndef OFS_POLICY_H
#define OFS_POLICY_H

#include "../util/pages.h"
#include "io.h"

/* For small pieces with holes between them. Only sieving rewrites the holes. */
enum ofs_method {
    OFS_PIECEWISE,        /* a system call for each */
    OFS_PIECEWISE_CACHED, /* the same, once the client has read the stretch into its cache */
    OFS_MAPPED,           /* see mapping.h */
    OFS_SIEVED,           /* one request for the stretch, or a read-modify-write */
};

struct ofs_policy {
    enum ofs_method method;
    int64_t gap_bytes;           /* the method pays if that spans fewer bytes than this a piece */
    int64_t request_bytes;       /* of each slice of a large transfer */
    int64_t least_request_bytes; /* the same, where that would give too few slices */
    int64_t buffer_bytes;        /* that one slice may use */
    int64_t direct_bytes;        /* from which the client makes a request direct; or 0 */
    bool view_read;
};

/* The method for a stretch of the file. */
static inline enum ofs_method ofs_method(const struct ofs_store *store,
                                         const struct ofs_policy *policy, struct ofs_range span,
                                         int64_t pieces)
{
    /* Setting a mapping up costs about as much as so many system calls. */
    int64_t least_pieces = policy->method == OFS_SIEVED ? 2 : 16;
    double bytes = (double)(span.end - span.first);

    if (pieces < least_pieces || bytes >= (double)pieces * (double)policy->gap_bytes ||
        !store->readable || (policy->method != OFS_SIEVED && store->direct))
        return OFS_PIECEWISE;
    /* A page costs a mapping as much as a system call, even if it has nothing to write there. */
    if (policy->method == OFS_MAPPED && bytes > (double)pieces * 4 * OFS_KIB)
        return store->filesystem->caching == OFS_LOCAL ? OFS_PIECEWISE : OFS_PIECEWISE_CACHED;
    return policy->method;
}

/* Whether each piece may be a request. A client that can map a file keeps them all in its cache. */
static inline bool ofs_waits_for_pieces(const struct ofs_store *store,
                                        const struct ofs_policy *policy, struct ofs_range span,
                                        int64_t pieces)
{
    return ofs_method(store, policy, span, pieces) <
           (policy->method == OFS_MAPPED ? OFS_PIECEWISE_CACHED : OFS_MAPPED);
}

/* Whether ofs_prepare_pieces must come first. Pieces whose grain is the page replace whole pages,
 * so the client needs none of their old bytes. */
static inline bool ofs_needs_old_pages(enum ofs_method method, uint64_t grain)
{
    return method == OFS_PIECEWISE_CACHED && grain & (uint64_t)(ofs_page_bytes() - 1);
}

static inline ofs_error ofs_prepare_pieces(struct ofs_io *io, const struct ofs_policy *policy,
                                           struct ofs_range span, char last_byte)
{
    return ofs_io_prepare_pages(io, span, policy->method == OFS_MAPPED ? &last_byte : NULL);
}

/* Into how many bytes of the file to cut a transfer that makes a system call for each piece, so
 * that many are in flight. */
static inline int64_t ofs_piecewise_slice_bytes(struct ofs_range span)
{
    const int64_t slices = 32, page = 4 * OFS_KIB;

    return ofs_round_up((span.end - span.first) / slices + 1, page);
}

/* Writers with equal, adjoining shares often start a multiple of the stripe width apart, and would
 * all meet on one server. So each starts this many blocks further into its share than the one
 * before, and wraps round. Their starts are then an odd number of blocks apart, and not next to
 * each other, which reaches all servers whatever power of two there are. */
static inline int64_t ofs_spread_step(int64_t share_blocks)
{
    return share_blocks & 1 ? 0 : 3;
}

#endif
