// Finds out which kernels cost the daemon its engine, and keeps them from doing it for ever.
//
// The kernels that are on the GPU are noted in the ledger. When an engine has failed, the next
// reads the notes: a kernel that was there alone gets a strike, and is refused after two. All that
// were there run alone for a while, so that the next failure has only one suspect. Each owner's use
// of a kernel is judged apart, so that nobody can get another's kernel refused by misusing it.
#pragma once

#include "server/engine/job.h"
#include "server/ledger.h"

// Draws the conclusions from the last engine's notes, and clears them.
void blame_judge(struct ledger *ledger);

// Whether any owner's use of the kernel with this fingerprint is under suspicion.
bool blame_knows(const struct ledger *ledger, uint64_t fingerprint);

struct mark blame_mark(const struct client *client, uint64_t fingerprint);

// Fails for a kernel that is refused.
enum status blame_check(struct ledger *ledger, struct mark mark, struct text kernel,
                        struct error *error);

// For a job that has suspected kernels: refuses it, or has it run alone if it must.
enum status blame_guard(struct job *job);

// A job that ran alone has ended well.
void blame_relent(const struct job *job);

// Adds a run of the job's commands to the note of their batch.
void blame_note(struct batch_note *note, const struct job *job, size_t first, size_t end);

static inline void blame_erase(struct batch_note *note)
{
    note->job = 0;
    note->count = 0;
}

// Leaves `note` as the only one. It may be one of the ledger's. Safe in a signal handler.
void blame_single_out(struct ledger *ledger, struct batch_note note);
