/* The MPI library, and the libfabric beneath it. */
#define _GNU_SOURCE
#include "info.h"
#include "util/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if __has_include(<rdma/fabric.h>)
#include <rdma/fabric.h>

/* Loaded by name, so that it is the copy that the MPI library uses, if any. */
static void print_providers(void)
{
    void *library = dlopen("libfabric.so.1", RTLD_LAZY);
    void *symbols[] = {library ? dlsym(library, "fi_getinfo") : NULL,
                       library ? dlsym(library, "fi_freeinfo") : NULL};
    __typeof__(fi_getinfo) *get;
    __typeof__(fi_freeinfo) *release;
    struct fi_info *list = NULL;

    memcpy(&get, &symbols[0], sizeof get);
    memcpy(&release, &symbols[1], sizeof release);
    if (!get || !release ||
        get(FI_VERSION(1, 5), NULL, NULL, FI_PROV_ATTR_ONLY, NULL, &list) != 0) {
        fputs(" not found", stdout);
        return;
    }
    for (const struct fi_info *entry = list; entry; entry = entry->next)
        if (!strstr(entry->fabric_attr->prov_name, "hook"))
            printf(" %s", entry->fabric_attr->prov_name);
    release(list);
}
#else
static void print_providers(void)
{
    fputs(" unknown: this tool was built without libfabric's headers", stdout);
}
#endif

/* The trial open must not repeat warnings, write a report or call the client. */
static void drop_settings(void)
{
    for (char **entry = environ; *entry;) {
        char name[64];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        if ((strncasecmp(name, "OCEANFS", 7) == 0 || strncmp(name, "NASMPIO", 7) == 0) &&
            getenv(name) && unsetenv(name) == 0)
            entry = environ;
        else
            entry++;
    }
    (void)setenv("ROMIO_HINTS", "/dev/null", 1);
}

static bool has_driver(void)
{
    char type[MPI_MAX_INFO_VAL + 1] = "";
    MPI_File file;
    MPI_Info info;

    drop_settings();
    if (MPI_File_open(MPI_COMM_SELF, "oceanfs:/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) !=
        MPI_SUCCESS)
        return false;
    if (MPI_File_get_info(file, &info) == MPI_SUCCESS) {
        MPI_Info_get(info, "romio_filesystem_type", MPI_MAX_INFO_VAL, type, &(int){0});
        MPI_Info_free(&info);
    }
    MPI_File_close(&file);
    return strncmp(type, "OCEANFS", 7) == 0;
}

/* An installation of liboceanfs has oceanfs-run beside this tool. */
static void print_remedy(void)
{
    char *tool = realpath("/proc/self/exe", NULL), *slash = tool ? strrchr(tool, '/') : NULL;
    char run[PATH_MAX] = "";

    if (slash)
        (void)snprintf(run, sizeof run, "%.*s/oceanfs-run", (int)(slash - tool), tool);
    free(tool);
    if (access(run, X_OK) != 0) {
        puts("no; start programs with oceanfs-run, or use an MPICH that has it");
        return;
    }
    fputs("installed as liboceanfs, but not loaded; start programs with: mpiexec ", stdout);
    ofs_put_plain(stdout, run);
    puts(" PROGRAM");
}

void print_mpi(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    const char *chosen = getenv("FI_PROVIDER");

    MPI_Get_library_version(version, &(int){0});
    for (char *tab = strchr(version, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    printf("MPI:          %.*s\n", (int)strcspn(version, ",\n"), version);
    fputs("Driver:       ", stdout);
    if (has_driver())
        puts("yes");
    else
        print_remedy();
    fputs("libfabric:   ", stdout);
    print_providers();
    if (chosen) {
        fputs("; FI_PROVIDER=", stdout);
        ofs_put_plain(stdout, chosen);
    }
    putchar('\n');
}
