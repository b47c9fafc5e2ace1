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

/* Where the creator holds the memory, and how to know it. */
struct ofs_ticket {
    int64_t pid, fd, device, inode;
};

/* These two return a descriptor for the caller to close, or -1 and errno. The second goes through
 * /proc, which takes the creator's PID and user namespaces, and its descriptor still open. */
int ofs_segment_create(int64_t bytes, struct ofs_ticket *ticket);
int ofs_segment_open(const struct ofs_ticket *ticket);

/* These two set errno if they fail. The second is for a rank that shares with no other. */
bool ofs_segment_map(struct ofs_segment *segment, int64_t bytes, int fd);
bool ofs_segment_private(struct ofs_segment *segment, int64_t bytes);

/* Gives the whole pages among these bytes back to the system, for all ranks. They are zero again.
 */
void ofs_segment_release(char *first, int64_t bytes);

void ofs_segment_free(struct ofs_segment *segment);

#endif
