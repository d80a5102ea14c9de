// The daemon's figures, in Prometheus's text format.
#pragma once

struct engine;

// The caller frees the text. NULL when out of memory.
char *metrics_render(const struct engine *engine);
