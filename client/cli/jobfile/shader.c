// The shaders of a job file.
#include "client/cli/jobfile/shader.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/resources/named.h"

// Takes NULL for a word that could not be made, whose error is recorded.
static void add_word(struct plan *plan, struct words *words, const char *word)
{
    if (word) {
        parse_list(word, words, plan->error);
    }
}

// Gives "NAME=VALUE". A real keeps its point, so that a macro stays a float.
static const char *print_pair(struct plan *plan, const struct node *node)
{
    if (node_is(node, JSON_STRING)) {
        return plan_print(plan, "%s=%s", node->key, json_string_value(node->json));
    }
    if (json_is_boolean(node->json)) {
        return plan_print(plan, "%s=%d", node->key, node_is(node, JSON_TRUE));
    }
    if (!json_is_number(node->json)) {
        node_expected(node, "a number, a boolean or text", plan->error);
        return NULL;
    }
    char number[40] = "";
    json_dumpb(node->json, number, sizeof number - 1, JSON_ENCODE_ANY);
    return plan_print(plan, "%s=%s", node->key, number);
}

// The command line's macros replace the file's.
static void read_defines(struct plan *plan, struct shader *shader, const struct node *node)
{
    const struct words *given = &plan->options->defines;
    json_type type = node_is(node, JSON_ARRAY) ? JSON_ARRAY : JSON_OBJECT;
    for (size_t i = 0; i < node_count(node, type, plan->error); i++) {
        const struct node *each = &node->children[i];
        const char *define = each->key ? print_pair(plan, each) : node_text(each, plan->error);
        if (define && !node_is(each, JSON_FALSE) && !words_have_name(given, define)) {
            add_word(plan, &shader->defines, define);
        }
    }
    for (size_t i = 0; i < given->list.count; i++) {
        add_word(plan, &shader->defines, given->list.items[i]);
    }
}

static void read_include_paths(struct plan *plan, struct shader *shader, const struct node *node)
{
    const struct words *given = &plan->options->include_paths;
    for (size_t i = 0; i < given->list.count; i++) {
        add_word(plan, &shader->include_paths, given->list.items[i]);
    }
    if (node_is(node, JSON_STRING)) {
        add_word(plan, &shader->include_paths, plan_path(plan, NULL, node));
        return;
    }
    for (size_t i = 0; i < node_count(node, JSON_ARRAY, plan->error); i++) {
        add_word(plan, &shader->include_paths, plan_path(plan, NULL, &node->children[i]));
    }
}

static void read_file(struct plan *plan, struct shader *shader, const struct node *file)
{
    struct error *error = plan->error;
    shader->path = plan_path(plan, NULL, file);
    if (!error->status && access(shader->path, R_OK) != 0) {
        error_errno(error, STATUS_NOT_FOUND, "cannot open %s", shader->path);
        node_locate_error(file, error);
    }
    read_defines(plan, shader, node_member(shader->node, "defines"));
    read_include_paths(plan, shader, node_member(shader->node, "include"));
    parse_list(NULL, &shader->defines, error);
    parse_list(NULL, &shader->include_paths, error);
}

static void read_name(struct plan *plan, struct shader *shader, const struct node *file)
{
    struct error *error = plan->error;
    shader->path = node_text(file, error);
    char *text = plan_allocate(plan, NAMED_TEXT_BYTES, 1);
    if (node_member(shader->node, "defines") || node_member(shader->node, "include")) {
        node_fail(shader->node, error,
                  "%s got its macros and includes from 'kiln kernel add', so it takes no others",
                  shader->path);
    }
    if (!error->status && !(shader->name = named_parse(plan->call, shader->path + 1, text))) {
        node_locate_error(file, error);
    }
}

static enum status parse_shader(struct plan *plan, struct shader *shader, const struct node *node)
{
    struct error *error = plan->error;
    const struct node *file = shader->node = node;
    if (strchr(node->key, '.')) {
        return node_fail(node, error, "a shader's name has no dot, which comes before a kernel's");
    }
    if (node_is(node, JSON_OBJECT)) {
        node_check_keys(node, "file defines include constants", error);
        file = node_required(node, "file", error);
    }
    if (node_text(file, error)[0] == '@') {
        read_name(plan, shader, file);
    } else {
        read_file(plan, shader, file);
    }
    const struct node *constants = node_member(node, "constants");
    for (size_t i = 0; i < node_count(constants, JSON_OBJECT, error); i++) {
        add_word(plan, &shader->constants, print_pair(plan, &constants->children[i]));
    }
    parse_list(NULL, &shader->constants, error);
    return error->status;
}

enum status shaders_parse(struct plan *plan)
{
    const struct node *all = node_member(&plan->root, "shaders");
    size_t count = node_count(all, JSON_OBJECT, plan->error);
    if (count > PLAN_MOST_NAMES) {
        return node_fail(all, plan->error, "%zu are past the limit of %d", count, PLAN_MOST_NAMES);
    }
    plan->shaders = plan_allocate(plan, count, sizeof *plan->shaders);
    for (size_t i = 0; i < count && !plan->error->status; i++) {
        parse_shader(plan, &plan->shaders[plan->shader_count++], &all->children[i]);
    }
    return plan->error->status;
}

static kiln_kernel_desc describe(const struct shader *shader, const char *entry)
{
    return KILN_DESC(kiln_kernel_desc, .path = shader->name ? NULL : shader->path,
                     .name = shader->name, .entry = entry, .defines = shader->defines.list.items,
                     .include_paths = shader->include_paths.list.items,
                     .constants = shader->constants.list.items);
}

struct listing {
    struct plan *plan;
    struct shader *shader;
};

static void add_kernel(void *user, const char *name)
{
    const struct listing *listing = user;
    struct shader_kernel kernel = {plan_print(listing->plan, "%s", name)};
    APPEND(&listing->shader->kernels, listing->plan->error, kernel);
}

static struct shader *find_shader(struct plan *plan, const struct node *node, const char *name)
{
    struct choices choices = {name};
    for (size_t i = 0; i < plan->shader_count; i++) {
        if (strcmp(plan->shaders[i].node->key, name) == 0) {
            return &plan->shaders[i];
        }
        choices_add(&choices, plan->shaders[i].node->key);
    }
    node_fail_unknown(&choices, "shader", node, plan->error);
    return NULL;
}

// With no name, finds the only one.
static struct shader_kernel *find_kernel(struct plan *plan, const struct node *node,
                                         struct shader *shader, const char *name)
{
    if (shader->kernels.count == 0) {
        kiln_kernel_desc desc = describe(shader, NULL);
        struct listing listing = {plan, shader};
        if (plan_check(plan, shader->node,
                       kiln_kernel_entries(plan->call->client, &desc, add_kernel, &listing))) {
            return NULL;
        }
    }
    struct choices choices = {name ? name : ""};
    for (size_t i = 0; i < shader->kernels.count; i++) {
        struct shader_kernel *kernel = &shader->kernels.items[i];
        if (name ? strcmp(kernel->name, name) == 0 : shader->kernels.count == 1) {
            return kernel;
        }
        choices_add(&choices, kernel->name);
    }
    if (name) {
        node_fail_unknown(&choices, "kernel", node, plan->error);
    } else {
        node_fail(node, plan->error, "%s has %zu kernels, so name one after a dot: %s",
                  shader->path, shader->kernels.count, choices.all);
    }
    return NULL;
}

// A warning that many kernels share, such as the driver's limit on loops, is printed only once.
static bool is_news(struct plan *plan, const char *warning)
{
    for (size_t i = 0; i < plan->warnings.list.count; i++) {
        if (strcmp(plan->warnings.list.items[i], warning) == 0) {
            return false;
        }
    }
    add_word(plan, &plan->warnings, warning);
    return true;
}

kiln_kernel *shaders_kernel(struct plan *plan, const struct node *node)
{
    char *name = plan_print(plan, "%s", node_text(node, plan->error));
    if (plan->error->status) {
        return NULL;
    }
    struct shader *shader = find_shader(plan, node, strsep(&name, "."));
    struct shader_kernel *found = shader ? find_kernel(plan, node, shader, name) : NULL;
    if (!found || found->kernel) {
        return found ? found->kernel : NULL;
    }
    kiln_kernel_desc desc = describe(shader, found->name);
    desc.sanitize = plan->options->debug.sanitize;
    if (plan_check(plan, node, named_load_kernel(plan->call, &desc, &found->kernel))) {
        return NULL;
    }
    const kiln_interface *interface = kiln_kernel_interface(found->kernel);
    for (const char *const *warning = interface->warnings; *warning; warning++) {
        if (is_news(plan, *warning)) {
            const char *label = plan_print(plan, "%s.%s: ", shader->node->key, found->name);
            diagnostic_print_kernel_warning(label ? label : "", *warning);
        }
    }
    return found->kernel;
}

void shaders_list_files(const struct plan *plan, kiln_name_fn *visit, void *user)
{
    for (size_t i = 0; i < plan->shader_count; i++) {
        const struct shader *shader = &plan->shaders[i];
        if (shader->path && shader->path[0] != '@') {
            kiln_kernel_desc desc = describe(shader, NULL);
            visit(user, shader->path);
            kiln_kernel_files(plan->call->client, &desc, visit, user);
        }
    }
}

void shaders_free(struct plan *plan)
{
    free(plan->warnings.list.items);
    for (size_t i = 0; i < plan->shader_count; i++) {
        free(plan->shaders[i].defines.list.items);
        free(plan->shaders[i].include_paths.list.items);
        free(plan->shaders[i].constants.list.items);
        free(plan->shaders[i].kernels.items);
    }
}
