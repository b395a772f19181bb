/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Maps the kernel's definitions back to functions and lines, for listing them. The kernel shows
 * only a path and an offset, or a symbol. The rest comes from the notes and from the files
 * themselves, each of which is opened once.
 */
#pragma once

#include "engine/tracefs/tracefs.h"
#include "notes/store.h"
#include "program/kernel.h"

/* Set context and kernel, and leave the rest zero. */
struct site_mapper {
	const struct context *context;
	struct kernel *kernel;
	struct notes notes;
	bool has_notes;
	struct map files;     /* struct opened_file, by path */
	struct map staleness; /* what file_staleness() said, or "", by struct probed_file */
};

struct sdtprobe_site map_listed_site(struct site_mapper *mapper, const struct listed_site *listed);
