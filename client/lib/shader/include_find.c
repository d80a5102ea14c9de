// Finds the file that an #include names: in any letter case, with either slash, and by Unity's
// "Assets/..." and "Packages/NAME/..." paths.
#include "client/lib/shader/include_find.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/shader/unity_package.h"
#include "proto/array.h"

// Takes the first component off `name`, and the slashes after it.
static struct text take_component(struct text *name)
{
    struct text component = {name->data, 0};
    bool has_ended = false;
    for (; name->size; name->data++, name->size--) {
        bool is_slash = *name->data == '/' || *name->data == '\\';
        if (has_ended && !is_slash) {
            break;
        }
        has_ended |= is_slash;
        component.size += !is_slash;
    }
    return component;
}

// Whether `word` is `component` in any letter case, followed by `next`.
static bool matches_any_case(const char *word, struct text component, char next)
{
    return strlen(word) >= component.size &&
           strncasecmp(word, component.data, component.size) == 0 && word[component.size] == next;
}

static bool start_at(char path[PATH_MAX], struct text folder)
{
    return snprintf(path, PATH_MAX, "%.*s", (int)folder.size, folder.data) < PATH_MAX;
}

// An empty path is the working folder.
static bool append(char path[PATH_MAX], struct text component)
{
    size_t length = strlen(path);
    const char *slash = length && path[length - 1] != '/' ? "/" : "";
    size_t room = PATH_MAX - length;
    return (size_t)snprintf(path + length, room, "%s%.*s", slash, (int)component.size,
                            component.data) < room;
}

// Appends the one entry of the folder `path` that is spelt so.
static bool append_match(char path[PATH_MAX], struct text component, char next, struct error *error)
{
    DIR *folder = opendir(path[0] ? path : ".");
    if (!folder) {
        return false;
    }
    char found[NAME_MAX + 1] = "";
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!matches_any_case(entry->d_name, component, next)) {
            continue;
        }
        if (found[0]) {
            error_set(error, STATUS_INVALID, "'%.*s' could mean '%s' or '%s' in '%s'",
                      TEXT_ARGUMENTS(component), found, entry->d_name, path[0] ? path : ".");
        }
        snprintf(found, sizeof found, "%s", entry->d_name);
    }
    closedir(folder);
    return found[0] && !error->status && append(path, text_of(found));
}

// Follows `name` down from the folder `path`. The exact spelling wins where it exists.
static bool descend(char path[PATH_MAX], struct text name, struct error *error)
{
    while (name.size && !error->status) {
        struct text component = take_component(&name);
        size_t length = strlen(path);
        if (append(path, component) && access(path, F_OK) == 0) {
            continue;
        }
        path[length] = '\0';
        if (!append_match(path, component, '\0', error)) {
            return false;
        }
    }
    return !error->status;
}

static bool descend_to_file(char path[PATH_MAX], struct text name, struct error *error)
{
    struct stat facts;
    return descend(path, name, error) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

static bool look_in(struct text folder, struct text name, char path[PATH_MAX], struct error *error)
{
    return start_at(path, folder) && descend_to_file(path, name, error);
}

// Looks in a project's root or an include path. Unity unpacks a package as NAME@VERSION.
static bool look_under(struct text root, struct text name, char path[PATH_MAX], struct error *error)
{
    if (look_in(root, name, path, error)) {
        return true;
    }
    struct text rest = name;
    if (!matches_any_case("Packages", take_component(&rest), '\0')) {
        return false;
    }
    if (look_in(root, rest, path, error)) {
        return true;
    }
    struct text package = take_component(&rest);
    static const char *const caches[] = {"Library/PackageCache", ""};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        if (start_at(path, root) && descend(path, text_of(caches[i]), error) &&
            append_match(path, package, '@', error) && descend_to_file(path, rest, error)) {
            return true;
        }
    }
    return false;
}

// Any folder above the shader that holds Assets may be the project's root, and any with a
// package.json may be the package itself.
static bool look_in_project(const char *shader, struct text name, char path[PATH_MAX],
                            struct error *error)
{
    struct text rest = name;
    struct text first = take_component(&rest);
    struct text package = take_component(&rest);
    bool is_in_package = matches_any_case("Packages", first, '\0');
    char real[PATH_MAX];
    if (!(is_in_package || matches_any_case("Assets", first, '\0')) || !realpath(shader, real)) {
        return false;
    }
    for (size_t length = strlen(real); length > 0; length--) {
        struct text root = {real, length};
        if (real[length - 1] != '/') {
            continue;
        }
        if (start_at(path, root) && append(path, text_of("Assets")) && access(path, F_OK) == 0 &&
            look_under(root, name, path, error)) {
            return true;
        }
        if (is_in_package && unity_package_find(root, package, path) &&
            descend_to_file(path, rest, error)) {
            return true;
        }
    }
    return false;
}

bool include_find(const struct include_places *places, struct text name, char path[PATH_MAX],
                  struct error *error)
{
    if (name.size && name.data[0] == '/') {
        if (look_in(text_of("/"), name, path, error)) {
            return true;
        }
        take_component(&name); // Unity reads "/Noise.cginc" as "Noise.cginc"
    }
    if (places->including) {
        const char *slash = strrchr(places->including, '/');
        size_t length = slash ? (size_t)(slash + 1 - places->including) : 0;
        if (look_in((struct text){places->including, length}, name, path, error)) {
            return true;
        }
    }
    for (size_t i = 0; places->paths && places->paths[i]; i++) {
        if (look_under(text_of(places->paths[i]), name, path, error)) {
            return true;
        }
    }
    return places->shader && look_in_project(places->shader, name, path, error);
}
