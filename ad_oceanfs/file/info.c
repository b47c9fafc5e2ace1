/* The calls that set hints, and ask about them and about how the file was opened. */
#include "settings.h"

#include <string.h>

/* With a cache, messages still give order within a handle that can read. That is less than "true"
 * says, but on "false" a library would sync or refuse independent writes. So it is told nothing. */
static const char *visibility(const struct ofs_file *file)
{
    if (!file->is_visible_at_once)
        return "false";
    if (!ofs_cache_is_on(&file->cache))
        return "true";
    return file->amode & MPI_MODE_WRONLY ? "false" : NULL;
}

ofs_error ofs_set_info(struct ofs_file *file, MPI_Info info)
{
    return ofs_reconsider(file, OFS_OK, info, (struct ofs_view_news){0});
}

static ofs_error fill(struct ofs_file *file, MPI_Info info)
{
    char number[24];
    int code = PMPI_Info_set(info, "romio_filesystem_type", OFS_DRIVER_NAME);

    ofs_lock(file);
    if (code == MPI_SUCCESS && visibility(file))
        code = PMPI_Info_set(info, "romio_visibility_immediate", visibility(file));
    for (int hint = 0; hint < OFS_HINT_COUNT && code == MPI_SUCCESS; hint++) {
        const char *value = ofs_hint_value(&file->hints, hint, number);
        if (*value && strlen(value) < MPI_MAX_INFO_VAL)
            code = PMPI_Info_set(info, ofs_hint_table[hint].key, value);
    }
    return ofs_unlock(file, ofs_mpi(code));
}

ofs_error ofs_get_info(struct ofs_file *file, MPI_Info *info)
{
    if (!info)
        return ofs_fail(OFS_E_NULL_ARGUMENT);

    ofs_error error = ofs_mpi(PMPI_Info_create(info));
    if (!error && (error = fill(file, *info)))
        PMPI_Info_free(info);
    return error;
}

ofs_error ofs_get_amode(const struct ofs_file *file, int *amode)
{
    if (!amode)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    *amode = file->amode;
    return OFS_OK;
}

ofs_error ofs_get_group(const struct ofs_file *file, MPI_Group *group)
{
    return group ? ofs_mpi(PMPI_Comm_group(file->calls.mpi, group)) : ofs_fail(OFS_E_NULL_ARGUMENT);
}
