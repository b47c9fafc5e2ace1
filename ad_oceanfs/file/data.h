/* A call's data, made ready to move: checked, decoded, placed in the view and converted.
 * Once prepared it needs none of the user's datatypes, unless it is staged. */
#ifndef OFS_DATA_H
#define OFS_DATA_H

#include "../datatype/stage.h"
#include "file.h"

struct ofs_data {
    struct ofs_transfer transfer;
    struct ofs_layout *layout; /* of the memory type */
    struct ofs_layout *view;   /* of the filetype, or NULL */
    struct ofs_staging *stage; /* if there is one, only staging.h may move the data */
    bool collective;
    int64_t position, etypes;
    int64_t done; /* bytes of the file, until ofs_data_finish makes them bytes of memory */
};

/* Moves the file pointer that the call uses. On an error the transfer is empty. Collective if the
 * call is an ordered one. Needs only the mutex for calls. Must be followed by ofs_data_finish. */
ofs_error ofs_data_prepare(struct ofs_file *file, const struct ofs_call *call,
                           struct ofs_data *data);

/* Data that the driver itself holds, which needs no ofs_data_finish. */
void ofs_data_of_packed(struct ofs_data *data, enum ofs_direction direction,
                        const struct ofs_pattern *pattern, char *packed);

/* No bytes, for a rank that only takes part in a call like that of `model`. */
void ofs_data_of_nothing(struct ofs_data *data, const struct ofs_data *model);

/* What the other ranks know of a rank's own I/O. */
enum ofs_company {
    OFS_BY_ITSELF,
    OFS_AGREED,  /* all ranks chose to do their own, and have flushed what it depends on */
    OFS_IN_STEP, /* and they are all in a blocking call, so there is nothing to lock against */
};

/* Does the transfer on this rank's own. */
ofs_error ofs_data_move(struct ofs_file *file, struct ofs_data *data, enum ofs_company company);

/* Whether an independent call is legal and small, and one piece of memory and of the file, with
 * nothing to convert, lock or flush. HDF5 makes such calls by the thousand. Prepared in full, a
 * cached read of 512 bytes takes 1.3 times as long as stock ROMIO's. */
bool ofs_is_one_piece(const struct ofs_file *file, const struct ofs_call *call,
                      struct ofs_range *range);

/* Returns the bytes for the status. */
int64_t ofs_data_finish(struct ofs_data *data, ofs_error error);

#endif
