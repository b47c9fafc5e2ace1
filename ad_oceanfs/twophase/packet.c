#include "packet.h"

int64_t ofs_packet_pack(void *space, int64_t room, const struct ofs_transfer *transfer, int domain,
                        struct ofs_share *share, int64_t origin)
{
    const int64_t margin = sizeof(struct ofs_packet) + OFS_BATCH * sizeof(struct ofs_wire_run) +
                           sizeof(struct ofs_packet_body) + 8;
    struct ofs_packet *packet = space;
    struct ofs_run runs[OFS_BATCH];

    if (room < margin + OFS_COARSEST_GRAIN)
        return 0;
    *packet = (struct ofs_packet){
        .position = share->stream.first, .chunk = share->chunk, .domain = domain};
    for (int64_t left = room - margin;
         left >= OFS_COARSEST_GRAIN && share->stream.first < share->stream.end;) {
        int64_t first = share->stream.first;
        struct ofs_range part = {first,
                                 ofs_min(share->stream.end, first + (left & -OFS_COARSEST_GRAIN))};
        int count = ofs_pattern_walk(&transfer->file, &part, runs, OFS_BATCH);

        for (const struct ofs_run *run = runs; run < runs + count; run++)
            packet->runs[packet->run_count++] =
                (struct ofs_wire_run){(uint32_t)(run->offset - origin), (uint32_t)run->bytes,
                                      (uint32_t)run->stride, (uint32_t)run->count};
        left -= part.first - first + count * (int64_t)sizeof(struct ofs_wire_run);
        share->stream.first = part.first;
    }
    packet->data_bytes = (int32_t)(share->stream.first - packet->position);
    if (transfer->direction == OFS_WRITE)
        ofs_copy_packed(transfer, (struct ofs_range){packet->position, share->stream.first},
                        ofs_packet_body(packet)->data);
    return ofs_packet_bytes(packet);
}

void ofs_packet_apply(const struct ofs_packet *packet, enum ofs_direction direction, char *data,
                      const struct ofs_buffer *buffer)
{
    const struct ofs_wire_run *wire = packet->runs;
    const struct ofs_wire_run *end = wire + packet->run_count;
    struct ofs_run runs[OFS_BATCH];

    while (wire < end) {
        int count = 0;
        for (; count < OFS_BATCH && wire < end; wire++)
            runs[count++] = (struct ofs_run){wire->offset, wire->bytes, wire->stride, wire->count};
        data = ofs_copy_flat(direction, data, runs, count, buffer->image, 0);
        if (direction == OFS_WRITE)
            ofs_coverage_mark(buffer->coverage, runs, count, 0);
    }
}
