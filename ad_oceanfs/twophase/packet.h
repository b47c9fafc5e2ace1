/* A request packet: one rank's share of one chunk, on its way to an aggregator in another team.
 *
 * It is a head, which lists the runs, and a body. For a write the whole packet travels. For a read
 * the head does, and the reply fills the body. Packets lie back to back, in a send buffer and in a
 * message. */
#ifndef OFS_PACKET_H
#define OFS_PACKET_H

#include "../storage/buffer.h"
#include "plan.h"

struct ofs_wire_run {
    uint32_t offset, bytes, stride, count; /* offsets count from the chunk's origin */
};

struct ofs_packet {
    int64_t position; /* of the data in its sender's stream */
    int64_t chunk;
    int32_t domain;
    uint32_t run_count;
    int32_t data_bytes;
    /* These two count in a message's first packet only. */
    int32_t continued;  /* the team's next message is of the same step */
    int64_t next_round; /* of the team's next step for this aggregator */
    struct ofs_wire_run runs[];
};

struct ofs_packet_body {
    int64_t eof; /* in a reply: the data from this file offset on is not there */
    char data[];
};

static inline int64_t ofs_packet_head_bytes(const struct ofs_packet *packet)
{
    return (int64_t)(sizeof *packet + packet->run_count * sizeof *packet->runs);
}

/* Padded so that what follows is aligned. A packet with no data has no body. */
static inline int64_t ofs_packet_body_bytes(const struct ofs_packet *packet)
{
    return packet->data_bytes
               ? (int64_t)sizeof(struct ofs_packet_body) + ((packet->data_bytes + 7) & ~7)
               : 0;
}

static inline int64_t ofs_packet_bytes(const struct ofs_packet *packet)
{
    return ofs_packet_head_bytes(packet) + ofs_packet_body_bytes(packet);
}

static inline struct ofs_packet_body *ofs_packet_body(struct ofs_packet *packet)
{
    return (void *)((char *)packet + ofs_packet_head_bytes(packet));
}

/* Packs as much of a share as fits in `room` bytes, and shortens the share by it. Returns the bytes
 * used, which are 0 if nothing fitted. */
int64_t ofs_packet_pack(void *space, int64_t room, const struct ofs_transfer *transfer, int domain,
                        struct ofs_share *share, int64_t origin);

/* Copies `data` into the packet's runs of a buffer and marks them, or copies them out to `data`. */
void ofs_packet_apply(const struct ofs_packet *packet, enum ofs_direction direction, char *data,
                      const struct ofs_buffer *buffer);

#endif
