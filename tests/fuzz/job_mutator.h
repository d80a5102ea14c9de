// What the mutator of jobs knows of the objects that job.c sets up.
#pragma once

// Ids count from 1, through the plain buffers and then the textures.
enum {
    JOB_BUFFERS = 8,
    JOB_TEXTURES = 7
};
