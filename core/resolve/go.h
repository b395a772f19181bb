/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: Go's wrappers, parameters and results. */
#pragma once

#include "resolve/place/matches.h"

/* Whether the spot is the entry of a function that Go generated only to pass calls on. */
bool is_go_wrapper(const struct spot *spot);
/* Leaves one match for each call, among those from @first on. */
void drop_go_wrappers(struct resolver *resolver, const struct point *point, bool as_glob,
		      struct matches *matches, size_t first);
/* A wrapper has the line of the function that it leads to. */
void drop_lines_of_go_wrappers(struct spots *spots);

bool go_uses_registers(const struct target *target);
/* At a function's entry, puts its parameters where the convention has them, if that is certain. */
void place_go_parameters(struct resolver *resolver, struct spot *spot, struct prototype *prototype);
/* The parameter that the function's own entry has in the @number'th register, or NULL. */
const struct variable *go_parameter_in(struct resolver *resolver, struct spot *spot,
				       const struct prototype *prototype, uint64_t number);
/* Warns if a generic function's dictionary has moved the arguments on. */
void mention_go_dictionary(struct resolver *resolver, const struct spot *spot);
/* Gives $retval its type, and warns if it is only a part of what the function returns. */
void describe_go_result(struct resolver *resolver, struct spot *spot,
			const struct prototype *prototype, struct variable *value);
