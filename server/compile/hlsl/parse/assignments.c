// Finds out which variables a kernel assigns, for the next reading of the file.
//
// A uniform that is assigned needs a copy in each thread. A scalar that is not, such as
// `bool debug = false`, is as good as a constant: Direct3D's compilers drop the code that it
// switches off, so that the resources which only that code uses need not be bound.
#include <stdlib.h>

#include "server/compile/hlsl/parse/parser.h"

static int compare_tokens(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)*(const struct token *const *)left;
    uintptr_t b = (uintptr_t)*(const struct token *const *)right;
    return (a > b) - (a < b);
}

static bool is_among(const struct hindsight *hindsight, size_t count, const struct token *name)
{
    return count && bsearch(&name, hindsight->assigned.items, count, sizeof name, compare_tokens);
}

bool assignments_include(const struct parser *parser, const struct token *name)
{
    return is_among(parser->hindsight, parser->hindsight->assigned.count, name);
}

void assignments_watch(struct parser *parser, const struct token *name, struct hlsl_value variable,
                       enum assumption assumption)
{
    variable.place->variable->is_written = false;
    *arena_push(parser->arena, &parser->watched) =
        (struct watched){name, variable.place->variable, assumption};
}

bool assignments_learn(struct parser *parser)
{
    struct hindsight *hindsight = parser->hindsight;
    size_t known = hindsight->assigned.count;
    bool matters = false;
    for (size_t i = 0; i < parser->watched.count; i++) {
        const struct watched *watched = &parser->watched.items[i];
        if (!watched->variable->is_written) {
            matters |= watched->assumption == COULD_ASSUME_UNASSIGNED;
        } else if (!is_among(hindsight, known, watched->name)) {
            *arena_push(parser->arena, &hindsight->assigned) = watched->name;
            matters |= watched->assumption == ASSUMES_UNASSIGNED;
        }
    }
    if (hindsight->assigned.count) {
        qsort(hindsight->assigned.items, hindsight->assigned.count,
              sizeof *hindsight->assigned.items, compare_tokens);
    }
    hindsight->knows_assignments = true;
    return matters;
}
