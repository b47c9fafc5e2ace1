#include "cache.h"

static struct page *page_at(struct storage *storage, uint64_t file, int64_t offset)
{
    return &storage->pages[(storage_place(file) + (uint64_t)offset / STORAGE_PAGE_BYTES) %
                           STORAGE_PAGES];
}

static bool has_page(struct storage *storage, const struct request *request, int64_t offset)
{
    const struct page *page = page_at(storage, request->file, offset);

    return page->file == request->file && page->nodes >> request->node & 1;
}

static void mark_pages(struct storage *storage, const struct request *request, double arrival)
{
    for (int64_t at = request->offset & -STORAGE_PAGE_BYTES; at < request->offset + request->bytes;
         at += STORAGE_PAGE_BYTES) {
        struct page *page = page_at(storage, request->file, at);
        if (page->file != request->file || request->writing)
            *page = (struct page){request->file, .written = request->writing};
        page->nodes |= (uint64_t)!request->direct << request->node;
        page->arrival = later(page->arrival, arrival);
    }
}

static bool must_fetch_rest(struct storage *storage, const struct request *request, int64_t edge)
{
    const struct page *page = page_at(storage, request->file, edge);

    return edge % STORAGE_PAGE_BYTES && page->file == request->file && page->written &&
           !has_page(storage, request, edge);
}

static double charge_write(struct storage *storage, const struct constants *constants,
                           struct request request, double copying)
{
    double ready = storage_lock(storage, constants, &request);

    ready +=
        constants->latency * (must_fetch_rest(storage, &request, request.offset) +
                              must_fetch_rest(storage, &request, request.offset + request.bytes));

    double stored =
        later(ready + copying, storage_move(storage, constants, &request)) + constants->latency;
    storage_hold_until(storage, constants, &request, stored);
    storage->node_stored[request.node] = later(storage->node_stored[request.node], stored);
    mark_pages(storage, &request, 0);
    return later(ready + copying, stored - constants->latency - constants->dirty_seconds);
}

static double charge_read(struct storage *storage, const struct constants *constants,
                          struct request request, double copying)
{
    int64_t first = INT64_MAX, end = 0;
    double present = request.began;

    for (int64_t at = request.offset & -STORAGE_PAGE_BYTES; at < request.offset + request.bytes;
         at += STORAGE_PAGE_BYTES) {
        if (has_page(storage, &request, at)) {
            present = later(present, page_at(storage, request.file, at)->arrival);
        } else {
            first = first < at ? first : at;
            end = at + STORAGE_PAGE_BYTES;
        }
    }
    if (first > end)
        return present + copying;
    request.offset = first;
    request.bytes = end - first;
    storage_lock(storage, constants, &request);

    double done = later(request.began + copying, storage_move(storage, constants, &request)) +
                  (request.follows ? 0 : constants->latency);
    mark_pages(storage, &request, done - copying);
    return later(done, present + copying);
}

double cache_charge(struct storage *storage, const struct constants *constants,
                    struct request request)
{
    double copying = constants->call + (double)request.bytes / constants->stream_rate;

    if (constants->dirty_seconds > 0 && !request.direct)
        return (request.writing ? charge_write : charge_read)(storage, constants, request, copying);
    if (constants->dirty_seconds > 0 && request.writing)
        mark_pages(storage, &request, 0);
    return storage_charge(storage, constants, request);
}
