// The errors, findings and notes that the page shows, each with the lines that it is about.
#include "client/cli/view/messages.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/core/report.h"

enum {
    CONTEXT_LINES = 2, // quoted before and after the line
    LONGEST_QUOTE = 200,
    MOST_MESSAGES = 100,
};

// The line that follows the file's name in the text, or 0.
static size_t line_in(const char *text, const char *path)
{
    size_t length = strlen(path);
    for (const char *at = strstr(text, path); at; at = strstr(at + 1, path)) {
        bool is_whole = at == text || isspace((unsigned char)at[-1]);
        if (is_whole && at[length] == ':' && isdigit((unsigned char)at[length + 1])) {
            return strtoul(at + length + 1, NULL, 10);
        }
    }
    return 0;
}

static json_t *quote(const char *path, size_t line)
{
    size_t first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    json_t *lines = json_array();
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    for (size_t number = 1;
         file && number <= line + CONTEXT_LINES && getline(&text, &capacity, file) > 0; number++) {
        size_t length = strcspn(text, "\r\n");
        text[length < LONGEST_QUOTE ? length : LONGEST_QUOTE] = '\0';
        if (number >= first) {
            json_array_append_new(lines, report_string(text));
        }
    }
    free(text);
    if (file) {
        fclose(file);
    }
    return json_pack("{so sI sI so}", "file", report_string(path), "line", (json_int_t)line,
                     "first", (json_int_t)first, "lines", lines);
}

void messages_put(struct messages *messages, const char *key, const char *kind, const char *text)
{
    bool is_new = !json_object_get(messages->shown, key);
    if (is_new && json_object_size(messages->shown) >= MOST_MESSAGES) {
        return;
    }
    if (is_new && strcmp(kind, "warning") != 0) { // loading has printed those
        diagnostic_print("%s", text);
    }
    // A compiler's message comes after the place in the job file, and its file was added later.
    const char *place = NULL;
    for (void *each = json_object_iter(messages->files); each;
         each = json_object_iter_next(messages->files, each)) {
        place = line_in(text, json_object_iter_key(each)) ? json_object_iter_key(each) : place;
    }
    json_object_set_new_nocheck(messages->shown, key,
                                json_pack("{ss so so*}", "kind", kind, "text", report_string(text),
                                          "place",
                                          place ? quote(place, line_in(text, place)) : NULL));
}
