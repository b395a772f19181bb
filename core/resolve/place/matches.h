/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds all the code in one target that a function's name means (matches.c), and sees to it that
 * one call is one hit (forwarded_calls.c) or warns that it may not be (folded_functions.c too).
 */
#pragma once

#include "program/elf/query.h"
#include "resolve/spot.h"

/* One copy of a function whose name fits. */
struct match {
	const char *function; /* the name that all its copies share */
	enum fit fit;	      /* how closely that fits what was asked for */
	struct spot spot;
	const char *problem;	       /* if not NULL, why the spot cannot be probed */
	const struct symbol *named_by; /* the IFUNC, if the spot is one of its implementations */
};

struct matches VEC(struct match);

/* Appends to @matches. They may be of several functions, which the caller chooses among. */
void match_in_target(struct resolver *resolver, struct target *target, const struct point *point,
		     bool as_glob, struct matches *matches);
/*
 * For a search that found nothing: the function that @name means, if DWARF has a definition of it
 * without code. Otherwise NULL.
 */
const char *optimised_away(struct resolver *resolver, struct target *target, const char *name);
/* Drops the spots that a call only passes through on its way to another of them. */
void drop_forwarders(struct resolver *resolver, struct subject *subject);
/*
 * Adds a spot for each thunk of a virtual method whose calls the method's spots would miss. A thunk
 * adjusts "this" and then jumps to the method, but gcc may give it a copy of the body instead.
 */
void add_thunks_with_bodies(struct resolver *resolver, struct target *target,
			    struct subjects *subjects);
/* Warns where one of an IFUNC's implementations may pass a call on to another. */
void mention_handovers(struct resolver *resolver, struct subject *subject);
/* Warns where the compiler or the linker has given an identical function the same body. */
void mention_folded_functions(struct resolver *resolver, struct subject *subject);
/* Warns where another IFUNC can choose the same implementation, so that its calls are hits too. */
void mention_shared_implementations(struct resolver *resolver, struct target *target,
				    struct subjects *subjects);
