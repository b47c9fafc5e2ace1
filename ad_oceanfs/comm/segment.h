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
    int64_t bytes, mapped_bytes;
};

/* Returns a descriptor for the caller to close, or -1 and errno. */
int ofs_segment_create(int64_t bytes);

/* Sets errno if it fails. A rank that shares with no other has -1 for `fd`. */
bool ofs_segment_map(struct ofs_segment *segment, int64_t bytes, int fd);

/* Cuts off what follows the first `bytes`, which are whole pages, as a closed segment. */
struct ofs_segment ofs_segment_split(struct ofs_segment *segment, int64_t bytes);

/* A closed segment takes only a page of this process's address space, and may be elsewhere when it
 * is opened again. Opening fails if there is no room. */
bool ofs_segment_open(struct ofs_segment *segment);
void ofs_segment_close(struct ofs_segment *segment);

/* Gives the whole pages among these bytes back to the system, for all ranks. They are zero again.
 */
void ofs_segment_release(char *first, int64_t bytes);

void ofs_segment_free(struct ofs_segment *segment);

#endif
