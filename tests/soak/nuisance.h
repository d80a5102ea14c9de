// Clients that ask too much. Each must be refused or stopped with the right status, and alone.
#pragma once

#include "tests/soak/soak.h"

// What the daemon lets one client hold.
#define NUISANCE_MEMORY_LIMIT "64M"

// Makes a nuisance of itself once, in the way that its number picks.
void nuisance_be(struct board *board, uint32_t number);
