/* What a Lustre client offers beyond POSIX: its settings, and locks that are taken ahead. */
#ifndef OFS_LUSTRE_CLIENT_H
#define OFS_LUSTRE_CLIENT_H

#include "../../util/arith.h"

/* Whether a new file gets one stripe, if no directory has a layout. */
bool ofs_lustre_defaults_to_one_stripe(int fd);

/* The least write that the client makes direct by itself, as it may from 2.16; or 0. Such a write
 * takes no lock on the client, and less of its processor. */
int64_t ofs_lustre_direct_bytes(int fd);

/* Before a range is written. A server widens an ordinary lock to all of
 * its stripe, and so must revoke it for the next host. These locks cover only the range. */
void ofs_lustre_lock_ahead(int fd, struct ofs_range range);

/* After it is written. This takes no request, and fails on a client that cannot lock ahead, as
 * before 2.11. */
bool ofs_lustre_lock_as_usual(int fd);

#endif
