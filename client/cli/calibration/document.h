// A YAML or JSON file of calibration, as a flat list of named values.
//
// Programs spell and nest the same few values in many ways, so names are folded: to lower case,
// without '_', '-' and spaces. A name with dots in it is the same as nested maps, and the `data` of
// an OpenCV or ROS matrix goes by the matrix's own name.
#pragma once

#include "proto/array.h"
#include "proto/error.h"

struct entry {
    char *group; // the names of the maps around it, with dots between them
    char *key;
    char *text;            // folded; NULL unless the value is a word
    ARRAY(double) numbers; // one, or those of a list and of the lists within it
    bool has_rows;         // the file shows that a matrix goes row by row
};

// Zero is an empty one.
struct document {
    ARRAY(struct entry) entries;
};

// Whether a file is YAML or JSON, and not an array.
bool document_is_at(const char *path);

// Errors name the file. Free the document in any case.
enum status document_read(const char *path, struct document *document, struct error *error);

// Folds a name in place, as the document's are.
void document_fold(char *name);

// Whether `name` is among `names`, which have spaces between them.
bool document_name_is(const char *name, const char *names);

// The first entry of the group that has one of those keys, or NULL.
const struct entry *document_find(const struct document *document, const char *group,
                                  const char *keys);

void document_free(struct document *document);
