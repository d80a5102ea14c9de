// The soak's clients.
#pragma once

#include "tests/soak/soak.h"

// Stores the named kernel and each writer's pair of durable buffers.
void work_publish(const struct board *board, kiln_client *client);

// Checks every pair against what its writer was told.
void work_audit(struct board *board, kiln_client *client);

// Runs checked jobs until the round is over, and connects again whenever the engine is killed.
void work_as_client(struct board *board, uint32_t number);

// The same for a few jobs, and then kills its own process while it has some pending.
void work_as_victim(struct board *board, uint32_t number);
