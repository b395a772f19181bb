/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside dwarf/: one file's DWARF, ready for libdw and for our own readers. If the file is
 * compressed or needs relocating, parts of it are prepared only on request; image.c explains how.
 */
#pragma once

#include <elfutils/libdw.h>

#include "program/disk_cache.h"
#include "program/elf/section.h"

/* The groups of sections that are prepared together. */
enum image_part {
	IMAGE_CORE,	 /* all but those below; image_open() prepares it */
	IMAGE_LINES,	 /* .debug_line */
	IMAGE_LOCATIONS, /* .debug_loc and .debug_loclists */
};

/* A section of a file that is rebuilt in memory. */
struct pending_section {
	const struct section *section;
	struct packed_section packed;
	enum image_part part;
	uint8_t *place; /* where its expanded bytes go */
	bool is_expanded, is_damaged;
	bool is_cached;	 /* it is mapped from the disk cache */
	bool was_cached; /* by an earlier query */
	bool is_filled;	 /* image_need() has dealt with it, relocations included */
};

struct dwarf_image {
	const struct binary *file;
	Dwarf *dwarf;
	/* The .debug_* sections that we read ourselves. Those that the file lacks are empty. */
	struct bytes info, abbrev, str, line_str, str_offsets, aranges, line, loclists, loc, names;
	bool has_indexed_forms; /* DIEs may give strings or addresses as indices into tables */
	struct VEC(struct pending_section) pending; /* empty unless the file was rebuilt */
	struct disk_cache *cache;		    /* or NULL */
};

/* The image lasts as long as the arena of @file's context. */
err_t image_open(const struct binary *file, struct dwarf_image *image);
/*
 * Call before anything reads that part, through libdw or not. A section that cannot be prepared is
 * left as zeroes, and only the first call reports it.
 */
err_t image_need(struct dwarf_image *image, enum image_part part);
