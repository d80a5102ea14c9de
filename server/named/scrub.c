// Checks the stored objects' data.
#include "server/named/scrub.h"

#include <stdlib.h>

#include "server/base/log.h"
#include "server/named/object_store.h"

// Checking this much takes about a tenth of a second.
enum {
    AWAITED_BYTES = 64 << 20
};

struct scrub {
    struct task task;
    struct catalog *catalog;
    ARRAY(struct named *) entries; // still to be checked, from the last, which is the smallest
    uint64_t bytes;                // of those
    atomic_bool stop;
    struct error damage;
};

static const struct task_key key = {"scrub"};

static struct named *next_entry(const struct scrub *scrub)
{
    return scrub->entries.items[scrub->entries.count - 1];
}

static void check(struct task *task)
{
    struct scrub *scrub = (struct scrub *)task;
    if (!scrub->stop) {
        object_store_check_data(next_entry(scrub), &scrub->stop, &scrub->damage);
    }
}

static void advance(struct scrub *scrub);

static void after_checking(struct task *task)
{
    struct scrub *scrub = (struct scrub *)task;
    struct named *named = next_entry(scrub);
    // An entry that has been loaded meanwhile was checked by that.
    if (scrub->damage.status && named->listed && !named->resource && !named->source &&
        !named->damage) {
        log_warning("%s", scrub->damage.message);
        named->damage = strdup(scrub->damage.message);
    }
    scrub->damage.status = STATUS_OK;
    scrub->bytes -= named->size;
    scrub->entries.count--;
    object_release(named);
    advance(scrub);
}

static void advance(struct scrub *scrub)
{
    if (scrub->entries.count) {
        task_run(&scrub->task, check, after_checking);
        return;
    }
    scrub->catalog->scrub = NULL;
    free(scrub->entries.items);
    task_end(&scrub->task);
}

static int largest_first(const void *a, const void *b)
{
    uint64_t left = (*(struct named *const *)a)->size;
    uint64_t right = (*(struct named *const *)b)->size;
    return (left < right) - (left > right);
}

void scrub_start(struct catalog *catalog)
{
    struct scrub *scrub = task_create(&catalog_device(catalog)->tasks, key, sizeof *scrub);
    if (!scrub) {
        return;
    }
    catalog->scrub = scrub;
    scrub->catalog = catalog;
    list_for_each (struct directory, directory, &catalog->directories, link) {
        for (size_t i = 0; i < directory->entries.count; i++) {
            struct named *named = directory->entries.items[i];
            if (!named->damage && array_reserve(&scrub->entries, 1)) {
                scrub->entries.items[scrub->entries.count++] = object_retain(named);
                scrub->bytes += named->size;
            }
        }
    }
    if (scrub->entries.count) {
        qsort(scrub->entries.items, scrub->entries.count, sizeof(struct named *), largest_first);
    }
    advance(scrub);
}

enum status scrub_await(struct catalog *catalog, struct waiter *waiter, struct error *error)
{
    bool is_near_end = catalog->scrub && catalog->scrub->bytes <= AWAITED_BYTES;
    return is_near_end ? task_follow(waiter, key, error) : error->status;
}

void scrub_stop(struct catalog *catalog)
{
    if (catalog->scrub) {
        catalog->scrub->stop = true;
    }
}
