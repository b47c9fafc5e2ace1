/* What a rank sends to an aggregator on another node: a header, runs, and room for their data.
 *
 * For a write the whole parcel travels. For a read its header and runs do, and the reply fills the
 * room. Parcels lie back to back, in an outbox and in a message. */
#ifndef OFS_PARCEL_H
#define OFS_PARCEL_H

#include "plan.h"
#include "window.h"

struct ofs_wire_run {
    uint32_t offset, bytes, stride, count; /* offsets count from the window's origin */
};

struct ofs_parcel {
    int64_t position; /* of the data in its sender's stream */
    int32_t turn;
    uint32_t run_count;
    int32_t data_bytes;
    int32_t continued; /* in a message's first parcel: another message for this turn follows */
    struct ofs_wire_run runs[];
};

static inline int64_t ofs_parcel_head_bytes(const struct ofs_parcel *parcel)
{
    return (int64_t)(sizeof *parcel + parcel->run_count * sizeof *parcel->runs);
}

/* The whole, padded so that the next parcel is aligned. */
static inline int64_t ofs_parcel_bytes(const struct ofs_parcel *parcel)
{
    return ofs_parcel_head_bytes(parcel) + ((parcel->data_bytes + 7) & ~(int64_t)7);
}

static inline char *ofs_parcel_data(struct ofs_parcel *parcel)
{
    return (char *)parcel + ofs_parcel_head_bytes(parcel);
}

/* Packs as much of a share as fits in `room` bytes, and shortens the share by it. Returns the bytes
 * used, which are 0 if nothing fitted. */
int64_t ofs_parcel_pack(void *space, int64_t room, const struct ofs_transfer *transfer,
                        struct ofs_share *share, int64_t origin);

/* Copies `data` into the parcel's runs of a window and marks them, or copies them out to `data`. */
void ofs_parcel_apply(const struct ofs_parcel *parcel, enum ofs_direction direction, char *data,
                      const struct ofs_window *window);

#endif
