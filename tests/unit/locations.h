/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A location as text, for the tests to compare. */
#pragma once

#include "model/location.h"
#include "unit.h"

static inline const char *location_text(const struct location *location)
{
	TEXT(pieces, arena);

	switch (location->kind) {
	case LOCATION_MISSING:
		return text_format(arena, "missing: %s", location->why);
	case LOCATION_UNSTORED:
		return "unstored";
	case LOCATION_VALUE:
		return expr_print(arena, location->expr);
	case LOCATION_MEMORY:
		return text_format(arena, "at %s", expr_print(arena, location->expr));
	default:
		vec_each(piece, &location->pieces) {
			text_separate(&pieces, "; ");
			text_addf(&pieces, "%ju: %s", (uintmax_t)piece->bit_size,
				  location_text(&piece->location));
		}
		return text_format(arena, "{%s}", text_string(&pieces));
	}
}
