// Converts many depth files, or a stream of raw frames.
#pragma once

#include "client/cli/core/command.h"

// The invocation's settings are a struct depth_settings.
enum status depth_sequence_run(struct invocation *call);
