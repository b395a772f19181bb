/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: fills in the sections of an image, from the disk cache or by expanding them. */
#pragma once

#include "program/dwarf/image.h"

#define READING_DWARF "reading the debug information"

/* Zeroes that start a page, and last as long as @arena. */
uint8_t *map_room_for_sections(struct arena *arena, size_t size);
/* Afterwards all the sections of that part are expanded or damaged, and perhaps some others too. */
void expand_sections(struct dwarf_image *image, enum image_part part);
/*
 * For a pass over all of a section, which has now read @passed. If the section is large and comes
 * from the disk cache, the process lets go of its pages up to there. Any thread may call this.
 */
void release_passed_pages(const struct dwarf_image *image, struct bytes passed);
