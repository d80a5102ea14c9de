// Shows a kernel's interface, to people and to programs.
#pragma once

#include <jansson.h>
#include <kiln/kiln.h>

// Prints a table to standard output.
void describe_print(const kiln_interface *interface);

// NULL when out of memory.
json_t *describe_json(const kiln_interface *interface);
