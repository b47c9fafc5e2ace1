/* Buffers stay in memory between calls, since fresh pages cost as much as the copying. But they do
 * so for the process, not for each file: the file that was used last keeps all of its own, the one
 * before a few, and the others none. A closed file leaves a few for the next. */
#ifndef OFS_BUFFERS_H
#define OFS_BUFFERS_H

#include "file.h"

/* Both with the I/O mutex held. The first is for after a transfer of so many bytes. */
void ofs_buffers_note_use(struct ofs_file *file, int64_t bytes);
void ofs_buffers_close(struct ofs_file *file);

#endif
