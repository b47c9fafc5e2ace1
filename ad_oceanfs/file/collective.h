/* A collective read or write, from the choice of a path to the agreed result. It never waits for
 * another rank: a blocking call polls it to the end, and a nonblocking one is polled from the
 * background. */
#ifndef OFS_COLLECTIVE_H
#define OFS_COLLECTIVE_H

#include "../twophase/twophase.h"
#include "data.h"

struct ofs_collective {
    struct ofs_file *file;
    struct ofs_data data;
    bool blocking;
    ofs_error error; /* this rank's from preparing the data, and in the end everyone's */

    enum ofs_stage {
        OFS_STARTING,
        OFS_OPENING,
        OFS_FLUSHING,
        OFS_TWO_PHASE,
        OFS_CLOSING,
        OFS_FAILING,
    } stage;
    bool went_alone;
    struct ofs_operand all; /* the opening allreduce, of the ranks that did not */
    bool aggregated;
    struct ofs_reduction reduction;
    struct ofs_domains domains;
    struct ofs_twophase twophase;
};

/* Prepares the call's data. An error in that is reported when the collective ends. */
void ofs_collective_init(struct ofs_collective *call, struct ofs_file *file,
                         const struct ofs_call *arguments, bool blocking);

/* Takes a struct ofs_collective, and returns whether it is over. */
bool ofs_collective_poll(void *state);

#endif
