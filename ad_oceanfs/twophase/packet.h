/* What a rank sends to an aggregator on another node: a header, runs, and room for their data.
 *
 * For a write the whole packet travels. For a read its header and runs do, and the reply fills the
 * room. Packets lie back to back, in an outbox and in a message. */
#ifndef OFS_PACKET_H
#define OFS_PACKET_H

#include "../storage/buffer.h"
#include "plan.h"

struct ofs_wire_run {
    uint32_t offset, bytes, stride, count; /* offsets count from the buffer's origin */
};

struct ofs_packet {
    int64_t position; /* of the data in its sender's stream */
    int32_t turn;
    uint32_t run_count;
    int32_t data_bytes;
    int32_t continued; /* in a message's first packet: another message for this turn follows */
    struct ofs_wire_run runs[];
};

static inline int64_t ofs_packet_head_bytes(const struct ofs_packet *packet)
{
    return (int64_t)(sizeof *packet + packet->run_count * sizeof *packet->runs);
}

/* The whole, padded so that the next packet is aligned. */
static inline int64_t ofs_packet_bytes(const struct ofs_packet *packet)
{
    return ofs_packet_head_bytes(packet) + ((packet->data_bytes + 7) & ~(int64_t)7);
}

static inline char *ofs_packet_data(struct ofs_packet *packet)
{
    return (char *)packet + ofs_packet_head_bytes(packet);
}

/* Packs as much of a share as fits in `room` bytes, and shortens the share by it. Returns the bytes
 * used, which are 0 if nothing fitted. */
int64_t ofs_packet_pack(void *space, int64_t room, const struct ofs_transfer *transfer,
                        struct ofs_share *share, int64_t origin);

/* Copies `data` into the packet's runs of a buffer and marks them, or copies them out to `data`. */
void ofs_packet_apply(const struct ofs_packet *packet, enum ofs_direction direction, char *data,
                      const struct ofs_buffer *buffer);

#endif
