/* Moves a part of one rank's transfer, stretch by stretch, each by the method that suits it.
 *
 * Holes keep their bytes. A read leaves the part of the buffer that lies past end of file alone. */
#ifndef OFS_PIECES_H
#define OFS_PIECES_H

#include "../layout/copy.h"
#include "io.h"
#include "policy.h"

/* Lowers stream->end if the file ends first. */
ofs_error ofs_move_pieces(struct ofs_io *io, const struct ofs_policy *policy,
                          const struct ofs_transfer *transfer, struct ofs_range *stream);

#endif
