/* Pages and cache lines, whose sizes differ from one machine to the next. */
#ifndef OFS_PAGES_H
#define OFS_PAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* What different cores write is kept this far apart. Lines are 64 to 256 bytes on x86 and Arm.
 * Only speed depends on this. */
#define OFS_LINE_BYTES 256

int64_t ofs_page_bytes(void);

/* madvise for the whole pages among these bytes. Returns false if that is refused. */
bool ofs_advise_pages(void *first, int64_t bytes, int advice);

/* From this size on, ofs_bulk asks for huge pages. */
#define OFS_HUGE_BYTES (4 << 20)

/* calloc with a spare element, so that an empty array is no failure. */
void *ofs_bulk(int64_t count, size_t bytes);

#endif
