/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: everything in one target that fits a name. */
#pragma once

#include "program/elf/query.h"
#include "resolve/spot.h"

struct match {
	const char *function; /* what the match is a copy of */
	enum fit fit;
	struct spot spot;
	const char *problem;	       /* in place of a spot */
	const struct symbol *named_by; /* the IFUNC, if the spot is one of its implementations */
};

struct matches VEC(struct match);

void match_in_target(struct resolver *resolver, struct target *target, const struct point *point,
		     bool as_glob, struct matches *matches);
/* After a search in vain: the function that @name means, if it is defined but has no code. */
const char *optimised_away(struct resolver *resolver, struct target *target, const char *name);
/* Drops the spots that a call only passes through on its way to another of them. */
void drop_forwarders(struct resolver *resolver, struct subject *subject);
/* gcc may give a virtual method's thunk a copy of the body, in place of a jump to it. */
void add_thunks_with_bodies(struct resolver *resolver, struct target *target,
			    struct subjects *subjects);
/* Warns where one of an IFUNC's implementations may pass a call on to another. */
void mention_handovers(struct resolver *resolver, struct subject *subject);
/* Compilers and linkers give identical functions one body. */
void mention_folded_functions(struct resolver *resolver, struct subject *subject);
/* Names the other IFUNCs that a call may have come through. */
void mention_shared_implementations(struct resolver *resolver, struct target *target,
				    struct subjects *subjects);
