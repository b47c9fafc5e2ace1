/* Which files are the driver's. */
#ifndef OFS_SELECTION_H
#define OFS_SELECTION_H

#include "oceanfs.h"

#define OFS_FORCE "ROMIO_FSTYPE_FORCE"

/* What that variable asks for. */
enum ofs_force {
    OFS_NOT_FORCED,
    OFS_FORCED_OURS,
    OFS_FORCED_OTHER,
};

enum ofs_force ofs_force(void);

/* The prefix of another ROMIO driver that a name starts with, or NULL. */
const char *ofs_other_prefix(const char *name);

struct ofs_rules {
    enum ofs_force force;
    bool force_beats_prefix;
    bool had_prefix;                 /* the name, before the face took ours off */
    void (*waiting)(double seconds); /* called while other ranks have yet to vote, unless NULL */
};

struct ofs_selection {
    bool ours;        /* the same on all ranks */
    ofs_error error;  /* likewise; the call is then ours to fail */
    const char *path; /* the name without a prefix */
    bool same_mode;   /* all ranks are known to have given one */
};

/* Collective. One rank that asks for the driver is enough, since launchers do not give every rank
 * the same variables. What is not an intracommunicator is left to the MPI library. */
struct ofs_selection ofs_select(MPI_Comm comm, const char *name, int amode, struct ofs_rules rules);

/* The same for one rank. */
struct ofs_selection ofs_select_alone(const char *name, struct ofs_rules rules);

#endif
