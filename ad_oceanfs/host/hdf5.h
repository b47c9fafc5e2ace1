/* HDF5 counts on more than MPI promises: after a barrier, any rank may read or overwrite the
 * metadata that another wrote. So the driver must keep less in memory for it. */
#ifndef OFS_HDF5_H
#define OFS_HDF5_H

#include <stdbool.h>

bool ofs_program_has_hdf5(void);

#endif
