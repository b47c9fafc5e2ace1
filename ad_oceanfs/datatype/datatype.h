/* MPI datatypes to layouts, for every constructor. Time and memory follow the size of the type's
 * description, not its number of pieces. */
#ifndef OFS_DATATYPE_H
#define OFS_DATATYPE_H

#include "../layout/layout.h"
#include "datarep.h"

/* The type as it lies in a file of that representation. The caller releases *layout. */
ofs_error ofs_decode(MPI_Datatype type, const struct ofs_datarep *datarep,
                     struct ofs_layout **layout);

/* The same for a type in memory. The layout is kept on the type, for the next call with it. */
ofs_error ofs_decode_cached(MPI_Datatype type, struct ofs_layout **layout);

#endif
