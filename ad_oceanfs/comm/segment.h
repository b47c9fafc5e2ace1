/* Memory that the ranks of a node share.
 *
 * It has no name in any file system, so it goes with its last user however the job ends, and a
 * small /dev/shm does not limit it. Pages are zero, and cost nothing until they are touched. */
#ifndef OFS_SEGMENT_H
#define OFS_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>

struct ofs_segment {
    char *base;
    int64_t bytes;
};

/* What another process of the node needs to attach. */
struct ofs_ticket {
    int64_t pid, fd, device, inode;
};

/* On failure the ticket's fd is -1. Otherwise withdraw the ticket once all have attached. */
bool ofs_segment_create(struct ofs_segment *segment, int64_t bytes, struct ofs_ticket *ticket);
bool ofs_segment_attach(struct ofs_segment *segment, int64_t bytes,
                        const struct ofs_ticket *ticket);
void ofs_ticket_withdraw(struct ofs_ticket *ticket);

/* For a rank that shares with no other. */
bool ofs_segment_private(struct ofs_segment *segment, int64_t bytes);

/* Gives the whole pages among these bytes back to the system, for all ranks. They are zero again.
 */
void ofs_segment_release(char *first, int64_t bytes);

void ofs_segment_free(struct ofs_segment *segment);

#endif
