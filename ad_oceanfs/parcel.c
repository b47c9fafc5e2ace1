#include "parcel.h"

int64_t ofs_parcel_pack(void *space, int64_t room, const struct ofs_transfer *transfer,
                        struct ofs_share *share, int64_t origin)
{
    const int64_t margin = sizeof(struct ofs_parcel) + OFS_BATCH * sizeof(struct ofs_wire_run) + 8;
    struct ofs_parcel *parcel = space;
    struct ofs_run runs[OFS_BATCH];

    if (room < margin + OFS_COARSEST_GRAIN)
        return 0;
    *parcel = (struct ofs_parcel){.position = share->stream.first, .turn = share->turn};
    for (int64_t left = room - margin;
         left >= OFS_COARSEST_GRAIN && share->stream.first < share->stream.end;) {
        int64_t first = share->stream.first;
        struct ofs_range part = {first,
                                 ofs_min(share->stream.end, first + (left & -OFS_COARSEST_GRAIN))};
        int count = ofs_pattern_walk(&transfer->file, &part, runs, OFS_BATCH);

        for (const struct ofs_run *run = runs; run < runs + count; run++)
            parcel->runs[parcel->run_count++] =
                (struct ofs_wire_run){(uint32_t)(run->offset - origin), (uint32_t)run->bytes,
                                      (uint32_t)run->stride, (uint32_t)run->count};
        left -= part.first - first + count * (int64_t)sizeof(struct ofs_wire_run);
        share->stream.first = part.first;
    }
    parcel->data_bytes = (int32_t)(share->stream.first - parcel->position);
    if (transfer->direction == OFS_WRITE)
        ofs_copy_packed(transfer, (struct ofs_range){parcel->position, share->stream.first},
                        ofs_parcel_data(parcel));
    return ofs_parcel_bytes(parcel);
}

void ofs_parcel_apply(const struct ofs_parcel *parcel, enum ofs_direction direction, char *data,
                      const struct ofs_window *window)
{
    const struct ofs_wire_run *wire = parcel->runs;
    const struct ofs_wire_run *end = wire + parcel->run_count;
    struct ofs_run runs[OFS_BATCH];

    while (wire < end) {
        int count = 0;
        for (; count < OFS_BATCH && wire < end; wire++)
            runs[count++] = (struct ofs_run){wire->offset, wire->bytes, wire->stride, wire->count};
        data = ofs_copy_flat(direction, data, runs, count, window->image, 0);
        if (direction == OFS_WRITE)
            ofs_coverage_mark(window->coverage, runs, count, 0);
    }
}
