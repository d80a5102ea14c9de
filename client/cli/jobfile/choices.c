// Collects the names that exist, and the one nearest to a misspelt name, for an error message.
#include "client/cli/jobfile/choices.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    COMPARED_BYTES = 64,
};

// Counts the letters to add, drop, change or exchange with their neighbour. Case does not count.
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_BYTES);
    size_t columns = strnlen(b, COMPARED_BYTES);
    size_t edits[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least = MIN(least, edits[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                least = MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = least;
        }
    }
    return edits[rows][columns];
}

void choices_add(struct choices *choices, const char *name)
{
    size_t distance = edit_distance(choices->wanted, name);
    if (!choices->nearest[0] || distance < choices->distance) {
        choices->distance = distance;
        snprintf(choices->nearest, sizeof choices->nearest, "%s", name);
    }
    size_t length = strlen(choices->all);
    snprintf(choices->all + length, sizeof choices->all - length, "%s%s", length ? ", " : "", name);
}
