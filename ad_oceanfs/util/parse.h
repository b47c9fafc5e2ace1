/* Values as people type them. */
#ifndef OFS_PARSE_H
#define OFS_PARSE_H

#include <stdint.h>

enum ofs_switch {
    OFS_DISABLE,
    OFS_ENABLE,
    OFS_AUTOMATIC,
};

/* The enum ofs_switch of any usual word for yes, no or automatic, or -1. */
int ofs_parse_switch(const char *text);

/* "4096", "4M", "4 MiB" or "1.5 GB", all in powers of 1024; or -1. */
int64_t ofs_parse_size(const char *text);

/* Cuts blanks, line ends and one pair of quotes from both ends, in place. */
char *ofs_trim(char *text);

#endif
