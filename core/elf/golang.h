/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Go linker leaves in a file, even a stripped one. */
#pragma once

#include "elf/symbols.h"

/* The minor version of the Go that built the file, such as 19; 0 if none did. */
unsigned int go_version(const struct binary *binary);
/* The runtime's own function table, in the formats of Go 1.2 and later. */
void symbols_read_go(struct symbols *symbols, const struct binary *binary);
