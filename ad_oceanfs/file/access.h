/* What reads and writes of all kinds share. All of these need the mutex for calls. */
#ifndef OFS_ACCESS_H
#define OFS_ACCESS_H

#include "data.h"

/* ofs_data_prepare, after which the rank's read-ahead holds nothing that the call outdates. */
ofs_error ofs_access_prepare(struct ofs_file *file, const struct ofs_call *call,
                             struct ofs_data *data);

/* Both return when the data has been moved, or is in the backlog. */
ofs_error ofs_access_alone(struct ofs_file *file, struct ofs_data *data);
ofs_error ofs_access_together(struct ofs_file *file, struct ofs_data *data, ofs_error error);

/* ofs_data_finish, after which a call that failed can be made again from the same place. */
int64_t ofs_access_finish(struct ofs_file *file, const struct ofs_call *call, struct ofs_data *data,
                          ofs_error error);

#endif
