/* Converts a call's data to or from external32 as it is copied, a few KiB at a time. */
#ifndef OFS_CONVERTER_H
#define OFS_CONVERTER_H

#include "external32.h"

/* Makes `transfer`, which has `count` items of `type` in memory, one of their bytes in the file. A
 * write fails here if a value does not fit. The transfer must be given to ofs_converter_end. */
ofs_error ofs_converter_begin(struct ofs_transfer *transfer, const struct ofs_datarep *external32,
                              MPI_Datatype type, int64_t count);

/* Turns `*done` from bytes of the file into bytes of memory. */
void ofs_converter_end(struct ofs_transfer *transfer, int64_t *done);

#endif
