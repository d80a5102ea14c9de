// Allocation, paths and error reporting for the stages that load a plan.
#include "client/cli/jobfile/plan.h"

#include <stdarg.h>
#include <stdlib.h>

static void *own(struct plan *plan, void *memory)
{
    if (!memory || !array_reserve(&plan->owned, 1)) {
        free(memory);
        error_no_memory(plan->error);
        return NULL;
    }
    return plan->owned.items[plan->owned.count++] = memory;
}

void *plan_allocate(struct plan *plan, size_t count, size_t size)
{
    return own(plan, calloc(count ? count : 1, size));
}

char *plan_print(struct plan *plan, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return own(plan, length < 0 ? NULL : text);
}

const char *plan_path(struct plan *plan, const char *folder, const struct node *node)
{
    const char *path = node_text(node, plan->error);
    if (path[0] == '/' || strcmp(path, "-") == 0) {
        return path;
    }
    if (folder) {
        return plan_print(plan, "%s/%s", folder, path);
    }
    const char *file = plan->root.key;
    const char *slash = strrchr(file, '/');
    return plan_print(plan, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}

enum status plan_check(struct plan *plan, const struct node *node, kiln_status status)
{
    if (status && !plan->error->status) {
        command_check(plan->call, status);
        node_locate_error(node, plan->error);
    }
    return plan->error->status;
}
