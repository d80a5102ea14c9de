// Work that would block the loop: allocating, importing, compiling.
//
// A request that lacks something starts a chore to supply it, or joins the one that is already at
// it, and returns STATUS_BUSY. Its connection waits. When the chore ends, the request is simply
// tried again from the top; or it is refused, if the chore failed.
#pragma once

#include <uv.h>

#include "proto/error.h"
#include "server/ledger.h"
#include "server/list.h"

struct engine;

// Memory that is one object's alone, and not from the pool.
struct holding {
    struct gpu_block *block; // a client's own pages
    struct gpu_image *image;
    struct gpu_canvas *canvas; // for drawing into the image
};

// Whoever may have to wait for a chore, such as a client with its current request, or a stream.
struct requester {
    struct engine *engine;
    struct link link;
    struct error refusal;    // why the chore failed
    bool fulfilled;          // the chore did all that was asked, so there is nothing to try again
    struct holding acquired; // what the chore made for this requester alone
    void (*resume)(struct requester *requester);
};

void requester_init(struct requester *requester, struct engine *engine,
                    void (*resume)(struct requester *requester));

static inline bool requester_is_waiting(const struct requester *requester)
{
    return !list_is_empty(&requester->link);
}

enum chore_kind {
    CHORE_SLAB,
    CHORE_ACQUISITION,
    CHORE_SHADER,
    CHORE_KERNEL,
    CHORE_TWIN,
    CHORE_CANVAS,
    CHORE_NAME,
    CHORE_SAVE,
    CHORE_TOKENS,
    CHORE_DISPOSAL
};

// Chores with equal keys supply the same thing.
struct chore_key {
    uint64_t kind;
    uint64_t words[8];
};

struct chore;
typedef void chore_fn(struct chore *chore);

struct chore {
    struct link link;
    struct engine *engine;
    struct chore_key key;
    struct link waiters;
    struct link followers;
    bool fulfils;     // its waiters
    struct mark mark; // of a kernel that is to blame if the work crashes
    struct error error;
    uv_work_t request;
    chore_fn *work;
    chore_fn *after;
};

// If a chore with this key is under way, makes the requester wait for it, and returns STATUS_BUSY.
enum status chore_join(struct requester *requester, struct chore_key key, struct error *error);

// The same, for a requester that only needs the chore out of its way, whatever its outcome.
enum status chore_follow(struct requester *requester, struct chore_key key, struct error *error);

// Allocates `size` zeroed bytes that start with a chore. NULL when out of memory.
void *chore_create(struct engine *engine, struct chore_key key, size_t size);

// Calls `work` on another thread, and then `after` on the loop.
void chore_run(struct chore *chore, chore_fn *work, chore_fn *after);

// Lets the waiters go on, and frees the chore.
void chore_end(struct chore *chore);

// The chore whose work the calling thread is doing, or NULL.
const struct chore *chore_of_this_thread(void);

// Whether any is at work on the state folder, and so owes a client an answer.
bool chore_any_on_disk(const struct engine *engine);
