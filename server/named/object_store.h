// Durable objects on disk, in the folder `objects` of the state folder.
//
// Each has two files, KIND@OWNER@NAME.label and .data, so that damage to one costs no other object,
// and so that an engine can list them all without reading their data.
#pragma once

#include "server/named/catalog.h"
#include "server/store/store.h"

// Files that change together or not at all.
struct commit {
    struct task task;
    struct catalog *catalog;
    struct link link;
    ARRAY(struct store_file) files;
    // Adds the files, once every earlier commit has ended.
    void (*gather)(struct commit *commit);
    // task.error has the outcome. Afterwards the task is ended.
    void (*ended)(struct commit *commit);
};

// Finishes what the last engine left half done, and lists what is stored in the catalog.
// `store` is the state folder.
enum status object_store_open(struct catalog *catalog, int store, struct error *error);

// Writes the commit after all earlier ones. Its task has been created.
void object_store_commit(struct catalog *catalog, struct commit *commit);

// For `gather`. The bytes must last until the commit has ended. NULL removes the file.
void object_store_put_label(struct commit *commit, const struct place *place,
                            const struct writer *label);
void object_store_put_data(struct commit *commit, const struct place *place, const void *data,
                           size_t size);

// Writes what a .label file holds, with the entry's present version.
void object_store_write_label(struct named *named, const struct grants *grants,
                              struct writer *writer);

// The same with a version well ahead of the present one, so that most jobs need not write a label.
void object_store_reserve_versions(struct named *named, struct writer *writer);

// Reads all `named->size` bytes. Slow, and for any thread.
enum status object_store_read_data(const struct named *named, void *data, struct error *error);

// Checks the data against its checksum, unless `*stop` is set first. Slow, and for any thread.
enum status object_store_check_data(const struct named *named, const atomic_bool *stop,
                                    struct error *error);
