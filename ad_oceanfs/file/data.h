/* Makes an operation of a call. It then needs none of the user's datatypes, unless it is staged. */
#ifndef OFS_DATA_H
#define OFS_DATA_H

#include "file.h"

/* Moves the file pointer that the call uses. Collective if the call is an ordered one. On an error,
 * which the operation holds, it has no data. Must be followed by ofs_data_finish. */
void ofs_data_prepare(struct ofs_file *file, const struct ofs_call *call,
                      enum ofs_milestone awaited, struct ofs_data *data);

/* Has a rank do its part of a collective call by itself. */
void ofs_data_go_alone(struct ofs_file *file, struct ofs_data *data);

/* Once the operation is stored. Returns the bytes for the status. */
int64_t ofs_data_finish(struct ofs_data *data);

/* After a failure: lets the call be made again from the same place, unless the pointer has been
 * used since. */
void ofs_data_retract(struct ofs_file *file, const struct ofs_data *data);

#endif
