#include "library.h"

#include <fnmatch.h>
#include <string.h>

static const struct ofs_library mpi_io = {
    "MPI-IO",
    {"Make them collective, with MPI_File_read_all on all ranks.",
     "Make them collective, with MPI_File_write_all on all ranks."},
    {"Put a hundred or more in one view, and read that in one collective call.",
     "Put a hundred or more in one view, and write that in one collective call."},
    .is_mpi_io = true};

static const struct ofs_library hdf5 = {
    "HDF5",
    {"Give H5Dread a list with H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE), on all ranks.",
     "Give H5Dwrite a list with H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE), on all ranks."},
    {"Select more in each H5Dread.", "Select more in each H5Dwrite."},
    .makes_calls_by_rows = true};

static const struct ofs_library h5py = {
    "h5py",
    {"Call dataset.read_direct inside `with dataset.collective:`, on all ranks.",
     "Write inside `with dataset.collective:`, on all ranks."},
    {"Read larger slices.", "Write larger slices."},
    .makes_calls_by_rows = true};

static const struct ofs_library netcdf4 = {
    "netCDF-4",
    {"Call nc_var_par_access with NC_COLLECTIVE, on all ranks.",
     "Call nc_var_par_access with NC_COLLECTIVE, on all ranks."},
    {"Get more values in each call.", "Put more values in each call."},
    .makes_calls_by_rows = true};

static const struct ofs_library pnetcdf = {
    "PnetCDF",
    {"Use the ncmpi_get calls that end in _all, on all ranks.",
     "Use the ncmpi_put calls that end in _all, on all ranks."},
    {"Post them with ncmpi_iget, and use their buffers only after one ncmpi_wait_all.",
     "Post them with ncmpi_iput, and keep their buffers until one ncmpi_wait_all."},
    .joins_variables = true,
    .opens_alone = true};

const struct ofs_library *ofs_library_of(const char signature[OFS_SIGNATURE_BYTES],
                                         const char *file, const char *program)
{
    if (memcmp(signature, "CDF", 3) == 0)
        return &pnetcdf;
    if (memcmp(signature, "\211HDF", OFS_SIGNATURE_BYTES) != 0)
        return &mpi_io;
    if (fnmatch("*.nc", file, 0) == 0 || fnmatch("*.nc4", file, 0) == 0)
        return &netcdf4;
    return fnmatch("python*", program, 0) == 0 ? &h5py : &hdf5;
}
