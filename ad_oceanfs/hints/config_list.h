/* The value of cb_config_list. */
#ifndef OFS_CONFIG_LIST_H
#define OFS_CONFIG_LIST_H

/* How many of a host's `ranks` a cb_config_list such as "io1:4, *:1" allows, or -1 if the text is
 * no such list. Entries that name the host add up; otherwise the first "*" applies. */
int ofs_config_list_quota(const char *list, const char *host, int ranks);

#endif
