/* The sources of hints outside the program: a file, variables, and variables with globs. */
#ifndef OFS_ENVIRONMENT_H
#define OFS_ENVIRONMENT_H

#include "hints.h"

/* Adds the ROMIO_HINTS file, the variables, and the entries of OCEANFS_HINTS that match a file. */
void ofs_hints_from_environment(struct ofs_hints *hints, const char *name, const char *path,
                                struct ofs_complaints *complaints);

/* A glob may match the name as it was given, its absolute `path`, or its last part. */
bool ofs_glob_matches(const char *glob, const char *name, const char *path);

#endif
