// The supervisor keeps an engine running, and starts compilers for it.
#pragma once

#include "server/daemon/settings.h"

// Returns when the daemon has stopped, or could not start.
enum status supervisor_run(struct settings *settings, struct error *error);
