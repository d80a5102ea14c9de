// Reads the Python literals of an NPY header: strings, shapes, and NumPy's `descr` of an element.
#pragma once

#include "client/cli/array/ndarray.h"

// A place in text that ends in a NUL. After a failure, calls return empty values.
struct literal {
    char *next;
    struct error *error;
};

// Skips spaces, and then `word` if that comes next.
bool literal_accept(struct literal *literal, const char *word);
void literal_expect(struct literal *literal, const char *word);

// Steps to the next item of a list, tuple or dict. False once it has passed `closer`.
bool literal_more(struct literal *literal, const char *closer);

// What stands between the quotes, with its escapes as they are.
struct text literal_string(struct literal *literal);

struct shape literal_shape(struct literal *literal);

// The element's `descr` is the same type in little-endian order. The text is changed to that too.
enum status literal_element(struct literal *literal, struct element *element);

// Reads an element from its own `descr`.
enum status element_parse(const char *descr, struct element *element, struct error *error);
