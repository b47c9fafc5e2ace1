/* Reads how a file is striped over servers, and sets that for a new file. */
#ifndef OFS_STRIPING_H
#define OFS_STRIPING_H

#include "stripes.h"

#include <sys/types.h>

struct ofs_striping ofs_striping_read(enum ofs_striping_kind kind, int fd);

/* Creates `name`, which has no slash, in `directory`, which may be an O_PATH descriptor. `flags`
 * are as for open(2); O_CREAT, O_EXCL and O_CLOEXEC are added. Returns a descriptor, or -1 with
 * errno, which is EEXIST if the file exists. `mode` must let the owner read and write, since
 * setting a layout takes further calls.
 *
 * The directory's default decides what the wish leaves open, and whatever part of it is refused.
 * `*refusal` is the errno of the first refusal, or 0. OFS_STRIPING_NONE ignores the wish. */
int ofs_striping_create(enum ofs_striping_kind kind, int directory, const char *name, int flags,
                        mode_t mode, struct ofs_striping_wish wish, int *refusal);

#endif
