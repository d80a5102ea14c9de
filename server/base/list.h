// Intrusive circular lists. A link that is in no list points at itself, as does an empty head.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *previous;
    struct link *next;
};

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
// The body may remove `item`, but no other.
#define list_for_each(type, item, head, member)                                                    \
    for (type *item = list_first(head, type, member), *following_##item;                           \
         item && (following_##item = list_after(head, &item->member, type, member), true);         \
         item = following_##item)

// NOLINTEND(bugprone-macro-parentheses)

#define list_after(head, link, type, member)                                                       \
    ((link)->next == (head) ? NULL : container_of((link)->next, type, member))

#define list_first(head, type, member) list_after(head, head, type, member)

static inline void list_init(struct link *link)
{
    *link = (struct link){link, link};
}

static inline bool list_is_empty(const struct link *head)
{
    return head->next == head;
}

static inline void list_remove(struct link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

// Moves `link` to the end of a list, from whichever list it is in.
static inline void list_append(struct link *head, struct link *link)
{
    list_remove(link);
    *link = (struct link){head->previous, head};
    head->previous->next = link;
    head->previous = link;
}

static inline void list_prepend(struct link *head, struct link *link)
{
    list_remove(link);
    list_append(head->next, link);
}
