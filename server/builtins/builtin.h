// The daemon's own operations. Each turns a step's arguments into ordinary commands of a job.
#pragma once

#include "server/engine/argument.h"
#include "server/engine/job.h"

struct builtin {
    const char *name;
    const struct argument_rule *rules;
    uint32_t rule_count;
    // Gets an argument for each rule, and reports a failure in job->error.
    void (*expand)(struct job *job, const struct argument *arguments);
};

extern const struct builtin builtin_write, builtin_read, builtin_fill, builtin_copy;
extern const struct builtin builtin_clear, builtin_convert;
extern const struct builtin builtin_sum, builtin_min, builtin_max, builtin_scan, builtin_compact;
extern const struct builtin builtin_sort, builtin_matmul;
extern const struct builtin builtin_draw;
extern const struct builtin builtin_depth, builtin_cloud;
extern const struct builtin builtin_cubes, builtin_depth_camera, builtin_wave;
extern const struct builtin builtin_terrain, builtin_terrain_load, builtin_terrain_normals;
extern const struct builtin builtin_terrain_picture, builtin_planet, builtin_planet_picture;

const struct builtin *builtin_find(struct text name, struct error *error);

// The index of the argument with this name.
uint32_t builtin_resolve(const struct builtin *builtin, struct text name, struct error *error);

void builtin_expand(const struct builtin *builtin, struct job *job,
                    const struct argument *arguments);

// The first `size` bytes of a range, checked for being there and for starting where a binding may.
struct range builtin_take(struct job *job, const char *name, struct range range, uint64_t size);

// The same for a result that is copied into place, and so may start at any multiple of four.
struct range builtin_take_loose(struct job *job, const char *name, struct range range,
                                uint64_t size);

void builtin_check_apart(struct job *job, const char *name, struct range range,
                         const char *other_name, struct range other);
