/* Memory for arrays that may be very large, such as those of an indexed type. */
#ifndef OFS_BULK_H
#define OFS_BULK_H

#include <stddef.h>
#include <stdint.h>

/* calloc with a spare element, so that an empty array is no failure. */
void *ofs_bulk(int64_t count, size_t bytes);

/* Gives the whole pages among these bytes of such an array back to the system. */
void ofs_bulk_forget(void *first, size_t bytes);

#endif
