// The path by which tests/soak includes the clock.
#include "client/cli/support/clock.h"
