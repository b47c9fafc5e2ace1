/* A warning of a file, which only its rank 0 gives. */
#ifndef OFS_WARN_H
#define OFS_WARN_H

/* `topic` tells repeats apart, and is the text itself if NULL. */
void ofs_warn(int rank, const char *topic, const char *text);

#endif
