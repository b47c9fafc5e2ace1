/* Works out how a file's operations are carried out, from its hints, its storage and its mode. */
#ifndef OFS_FILE_FACTS_H
#define OFS_FILE_FACTS_H

#include "file.h"

/* After any of those has changed, with no collective operation under way. */
void ofs_update_facts(struct ofs_file *file);

/* Whether independent writes would lock and sieve, if locks turned out to hold. */
bool ofs_wants_locked_sieving(const struct ofs_file *file);

#endif
