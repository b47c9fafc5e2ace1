/* The team leader's side of the exchange.
 *
 * In each step it merges its team's packets into one message for each aggregator. A message names
 * the round of the next one, so an aggregator always knows whom to expect, and no rounds need
 * agreeing. Every aggregator hears from every team in round 0, if only that nothing more follows.
 */
#ifndef OFS_SENDER_H
#define OFS_SENDER_H

#include "context.h"

struct ofs_sender {
    int64_t sent, delivered;  /* steps */
    int posted[2], tested[2]; /* requests of the two steps that may be under way */
};

void ofs_sender_begin(struct ofs_sender *sender, const struct ofs_context *context);

/* Sends the next step, whose packets all the team's ranks have posted. The team has bytes for
 * `domains` only. */
void ofs_sender_send(struct ofs_sender *sender, struct ofs_context *context, int64_t round,
                     int64_t next_round, struct ofs_range domains);

/* Tells the team's ranks which steps have arrived and, for a read, been answered. */
void ofs_sender_poll(struct ofs_sender *sender, struct ofs_context *context);

/* On any rank. Its send buffer of that step is then its own again. */
bool ofs_is_delivered(const struct ofs_context *context, int64_t step);

#endif
