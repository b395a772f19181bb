/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A debug file as libdw is to see it.
 *
 * libdw 0.188 inflates every section on opening, with zlib, knows no zstd, and does not relocate
 * modules. So such a file is rebuilt in memory, and its line and location tables are filled in
 * only when first needed, or when another thread has the time.
 */
#pragma once

#include <elfutils/libdw.h>

#include "program/elf/section.h"

enum image_part {
	IMAGE_CORE,
	IMAGE_LINES,
	IMAGE_LOCATIONS,
};

struct pending_section {
	const struct section *section;
	struct packed_section packed;
	enum image_part part;
	uint8_t *place;
	bool is_expanded, is_damaged;
	bool is_filled; /* relocated too */
};

struct dwarf_image {
	const struct binary *file;
	Dwarf *dwarf;
	struct bytes info, abbrev, str, line_str, str_offsets, aranges, line, loclists, loc;
	bool has_indexed_forms;
	struct VEC(struct pending_section) pending;
};

err_t image_open(const struct binary *file, struct dwarf_image *image);
/* Call before anything that makes libdw read that part. */
err_t image_need(struct dwarf_image *image, enum image_part part);
