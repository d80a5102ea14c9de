// Finds the #include lines of a shader, without preprocessing it.
#include "client/lib/shader/include_scan.h"

static bool accept(struct include_scan *scan, const char *word)
{
    size_t size = strlen(word);
    if ((size_t)(scan->end - scan->next) < size || memcmp(scan->next, word, size) != 0) {
        return false;
    }
    scan->next += size;
    return true;
}

static bool at_line_end(const struct include_scan *scan)
{
    return scan->next == scan->end || *scan->next == '\n' || *scan->next == '\r';
}

static bool accept_continuation(struct include_scan *scan)
{
    return accept(scan, "\\\r\n") || accept(scan, "\\\n");
}

static bool accept_comment(struct include_scan *scan)
{
    if (accept(scan, "/*")) {
        const char *close = memmem(scan->next, (size_t)(scan->end - scan->next), "*/", 2);
        scan->next = close ? close + 2 : scan->end;
        return true;
    }
    if (!accept(scan, "//")) {
        return false;
    }
    while (!at_line_end(scan)) {
        scan->next += !accept_continuation(scan);
    }
    return true;
}

static void skip_blanks(struct include_scan *scan)
{
    while (accept(scan, " ") || accept(scan, "\t") || accept(scan, "\f") || accept(scan, "\v") ||
           accept_continuation(scan) || accept_comment(scan)) {
    }
}

// Takes what lies between two marks on one line. A backslash is no escape, as in a Windows path.
static bool accept_quoted(struct include_scan *scan, const char *open, const char *close,
                          struct text *inside)
{
    if (!accept(scan, open)) {
        return false;
    }
    const char *start = scan->next;
    while (!at_line_end(scan) && *scan->next != *close) {
        scan->next++;
    }
    *inside = (struct text){start, (size_t)(scan->next - start)};
    return accept(scan, close);
}

static bool accept_include(struct include_scan *scan, struct text *name)
{
    skip_blanks(scan);
    if (!accept(scan, "#")) {
        return false;
    }
    skip_blanks(scan);
    if (!accept(scan, "include")) {
        return false;
    }
    skip_blanks(scan);
    return accept_quoted(scan, "\"", "\"", name) || accept_quoted(scan, "<", ">", name);
}

static void skip_line(struct include_scan *scan)
{
    for (skip_blanks(scan); !at_line_end(scan); skip_blanks(scan)) {
        struct text ignored;
        if (!accept_quoted(scan, "\"", "\"", &ignored) && !at_line_end(scan)) {
            scan->next++;
        }
    }
    scan->next += scan->next < scan->end;
}

struct include_scan include_scan_begin(struct text source)
{
    struct include_scan scan = {source.data, source.data + source.size};
    accept(&scan, "\xef\xbb\xbf"); // a byte order mark
    return scan;
}

bool include_scan_next(struct include_scan *scan, struct text *name)
{
    bool found = false;
    while (!found && scan->next < scan->end) {
        found = accept_include(scan, name);
        skip_line(scan);
    }
    return found;
}
