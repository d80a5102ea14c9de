// Where a job file's `read` steps write.
#include "client/cli/jobfile/destination.h"

#include <inttypes.h>
#include <unistd.h>

#include "client/cli/support/pattern.h"
#include "proto/folder.h"

enum {
    ENDLESS_DIGITS = 10
};

enum status destination_plan(const struct plan *plan, const struct step *step, uint64_t frame,
                             char path[PATH_MAX], struct output *output)
{
    const struct readback *readback = step->readback;
    const struct pattern pattern = {readback->path, readback->own_part,
                                    plan->frames ? pattern_digits(plan->frames) : ENDLESS_DIGITS};
    if (pattern_fill(&pattern, frame, path, plan->error)) {
        return plan->error->status;
    }
    output_plan(output, path, plan->error);
    output->picture = readback->picture;
    output->is_one_of_many = step->in_frame && plan->frames != 1;
    return plan->error->status;
}

// Gives the folder of -o, having made it, or NULL for the job file's.
static const char *make_folder(struct plan *plan)
{
    const char *folder = plan->options->folder;
    if (!folder || access(folder, F_OK) == 0) {
        return folder;
    }
    if (plan->options->check) {
        return NULL;
    }
    if (!folder_make(folder, 0777)) {
        error_errno(plan->error, STATUS_SYSTEM, "cannot make the folder %s", folder);
    }
    return folder;
}

static enum status check_marks(const struct node *to, const char *text, struct error *error)
{
    for (const char *brace = strchr(text, '{'); brace; brace = strchr(brace + 1, '{')) {
        if (strncmp(brace, FRAME_MARK, strlen(FRAME_MARK)) != 0) {
            return node_fail(to, error, "the only thing in braces is " FRAME_MARK);
        }
        if (strchr(brace, '/')) {
            return node_fail(to, error, FRAME_MARK " goes in the file's name, not its folder's");
        }
    }
    return error->status;
}

static enum status check_written_once(const struct plan *plan, const struct step *step,
                                      const struct node *to)
{
    struct error *error = plan->error;
    bool many_frames = step->in_frame && !strstr(node_text(to, error), FRAME_MARK);
    for (const struct step *outer = step; outer; outer = outer->parent) {
        many_frames &= plan->frames == 0 || plan->frames > outer->every;
        if (outer->iterations > 1) {
            return node_fail(to, error,
                             "each turn of the repeat would write this file; move the step out");
        }
    }
    if (many_frames) {
        return node_fail(to, error,
                         "several frames would write this file; put " FRAME_MARK " in its name, "
                         "move the step to 'finish', or add \"overwrite\": true");
    }
    for (struct step **other = plan->all_steps.items; *other != step; other++) {
        const struct readback *earlier = (*other)->readback;
        if (earlier && earlier->first && strcmp(earlier->first, step->readback->first) == 0) {
            return node_fail(to, error, "the step on line %zu writes this file too",
                             (*other)->node->line);
        }
    }
    return STATUS_OK;
}

enum status destination_parse(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    struct readback *readback = step->readback;
    const struct node *to = node_required(step->node, "to", error);
    const char *text = node_text(to, error);
    bool overwrite = node_flag(node_member(step->node, "overwrite"), error);
    if (check_marks(to, text, error)) {
        return error->status;
    }
    if (plan->options->is_viewed) {
        readback->path = text;
        return STATUS_OK;
    }
    readback->path = output_is_named(text) ? text : plan_path(plan, make_folder(plan), to);
    if (error->status) {
        return error->status;
    }
    readback->own_part = strlen(readback->path) - strlen(text);
    char path[PATH_MAX];
    struct output output = {0};
    if (destination_plan(plan, step, 0, path, &output)) {
        return node_locate_error(to, error);
    }
    if (output.kind != OUTPUT_FILE) {
        return STATUS_OK;
    }
    readback->first = plan_print(plan, "%s", output.target);
    return !readback->first || overwrite ? error->status : check_written_once(plan, step, to);
}
