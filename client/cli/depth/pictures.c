// Finds the colour pictures that --color names.
#include "client/cli/depth/pictures.h"

#include <stdio.h>

#include "client/cli/formats/format.h"
#include "client/cli/support/pattern.h"
#include "proto/folder.h"

void pictures_list(const char *pattern, glob_t *found)
{
    char escaped[2 * PATH_MAX];
    char *next = escaped;
    for (; *pattern; pattern++) {
        if (strchr("\\*?[", *pattern)) {
            *next++ = '\\';
        }
        *next++ = *pattern;
    }
    *next = '\0';
    char wildcard[PATH_MAX];
    const struct pattern any = {escaped, .name = text_of("*")};
    if (pattern_fill(&any, 0, wildcard, &(struct error){0}) == STATUS_OK) {
        glob(wildcard, 0, NULL, found);
    }
}

enum status pictures_choose_pattern(const char *given, char pattern[PATH_MAX], struct error *error)
{
    bool is_folder = folder_exists(given);
    size_t length = snprintf(pattern, PATH_MAX, "%s%s", given, is_folder ? "/" NAME_MARK : "");
    if (length >= PATH_MAX) {
        return error_set(error, STATUS_INVALID, "its path is too long");
    }
    if (!is_folder) {
        return STATUS_OK;
    }
    glob_t files = {0};
    pictures_list(pattern, &files);
    size_t first = 0;
    while (first < files.gl_pathc && !format_names_picture(files.gl_pathv[first])) {
        first++;
    }
    if (first == files.gl_pathc) {
        error_set(error, STATUS_NOT_FOUND, "the folder %s has no pictures", given);
    } else {
        snprintf(pattern + length, PATH_MAX - length, "%s", strrchr(files.gl_pathv[first], '.'));
    }
    globfree(&files);
    return error->status;
}

static bool is_in_folder_of(const char *path, const char *other)
{
    const char *slash = strrchr(other, '/');
    size_t length = slash ? (size_t)(slash - other) + 1 : 0;
    return strncmp(path, other, length) == 0 && !strchr(path + length, '/');
}

bool pictures_are_among(const char *given, const struct words *inputs)
{
    const char *extension = strrchr(given, '.');
    size_t alike = 0;
    for (size_t i = 0; extension && i < inputs->list.count; i++) {
        const char *input = inputs->list.items[i];
        const char *dot = strrchr(input, '.');
        alike += is_in_folder_of(input, given) && dot && strcmp(dot, extension) == 0;
    }
    return alike > 0 && alike < inputs->list.count && !strchr(given, '{');
}
