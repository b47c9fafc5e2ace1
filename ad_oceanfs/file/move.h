/* Moves prepared data to or from the file now, in order with what went before. Both need the mutex
 * for calls. */
#ifndef OFS_MOVE_H
#define OFS_MOVE_H

#include "data.h"

ofs_error ofs_move_alone(struct ofs_file *file, struct ofs_data *data);
ofs_error ofs_move_together(struct ofs_file *file, struct ofs_data *data, ofs_error error);

#endif
