/* Moving data that has a stage, piece by piece. Both need the mutex for calls. */
#ifndef OFS_STAGING_H
#define OFS_STAGING_H

#include "data.h"

ofs_error ofs_staged_alone(struct ofs_file *file, struct ofs_data *data);

/* A collective way to move data, after which all ranks have the same error. */
typedef ofs_error ofs_attempt(struct ofs_file *file, struct ofs_data *data, ofs_error error);

/* Collective. A rank with a stage makes the attempt fail with the least of errors, and all then go
 * on with one collective call for each piece. So other programs spend no message on this. */
ofs_error ofs_attempt_or_stage(struct ofs_file *file, struct ofs_data *data, ofs_error error,
                               ofs_attempt *attempt);

#endif
