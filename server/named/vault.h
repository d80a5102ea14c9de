// Durable objects on disk, in the folder `objects` of the state folder.
//
// Each has two files, KIND@OWNER@NAME.label and .data, so that damage to one costs no other object,
// and so that an engine can list them all without reading their data.
#pragma once

#include "server/engine/store.h"
#include "server/named/catalog.h"

struct vault {
    int folder;
    struct link commits; // the first is being written
};

// Files that change together or not at all.
struct commit {
    struct chore chore;
    struct link link;
    ARRAY(struct store_file) files;
    // Adds the files, once every earlier commit has ended.
    void (*gather)(struct commit *commit);
    // chore.error has the outcome. Afterwards the chore is ended.
    void (*ended)(struct commit *commit);
};

// Finishes what the last engine left half done, and lists what is stored in the catalog.
enum status vault_open(struct engine *engine, struct error *error);

void vault_commit(struct commit *commit);

// For `gather`. The bytes must last until the commit has ended. NULL removes the file.
void vault_put_label(struct commit *commit, const struct place *place, const struct writer *label);
void vault_put_data(struct commit *commit, const struct place *place, const void *data,
                    size_t size);

// Writes what a .label file holds.
void vault_write_label(const struct named *named, const struct grants *grants,
                       struct writer *writer);

// Reads all `named->size` bytes. Slow, and for any thread.
enum status vault_read_data(const struct named *named, void *data, struct error *error);
