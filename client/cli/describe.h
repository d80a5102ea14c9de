// Shows a kernel's interface, to people and to programs.
#pragma once

#include <jansson.h>
#include <kiln/kiln.h>

// Prints a table to standard output.
void describe_print(const kiln_interface *interface);

// These give NULL when out of memory. The second takes any bytes, such as a quoted source line.
json_t *describe_json(const kiln_interface *interface);
json_t *describe_string(const char *text);
