#include "hdf5.h"

#include <link.h>
#include <string.h>

/* Finds a copy that is linked into the program. */
extern int H5open(void) __attribute__((weak));

/* Finds one that an interpreter has loaded for a module. */
static int is_hdf5(struct dl_phdr_info *library, size_t bytes, void *unused)
{
    (void)bytes, (void)unused;
    return strstr(library->dlpi_name, "/libhdf5") != NULL;
}

bool ofs_program_has_hdf5(void)
{
    return H5open || dl_iterate_phdr(is_hdf5, NULL);
}
