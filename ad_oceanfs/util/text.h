/* Users' text on its way out. A file name may hold any byte, and must stay one harmless word. */
#ifndef OFS_TEXT_H
#define OFS_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* Control characters, and bytes that are not UTF-8, become \xNN. */
void ofs_put_plain(FILE *out, const char *text);

/* In quotes. Bytes that are not UTF-8 become U+FFFD. */
void ofs_put_json(FILE *out, const char *text);

/* Continues an FNV-1a hash, which may start from 0. */
uint64_t ofs_hash(uint64_t hash, const void *data, size_t bytes);

#endif
