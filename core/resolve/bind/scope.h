/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside resolve/ and browse/: the values that can be named at a spot, from
 * DWARF, BTF or the ABI.
 */
#pragma once

#include "resolve/spot.h"

err_t spot_prototype(struct resolver *resolver, struct spot *spot, struct prototype *prototype);
/* Parameters in order, then locals. */
err_t spot_variables(struct resolver *resolver, struct spot *spot, struct variables *variables);
struct variables spot_globals(struct resolver *resolver, struct spot *spot, const char *name);
err_t spot_find_variable(struct resolver *resolver, struct spot *spot, const char *name,
			 struct variable *variable);
/* Neither Go's nor Rust's, and not changed by the compiler. */
bool uses_c_convention(struct spot *spot);
/*
 * clang 19 may give a parameter one register for the whole function, although it is only moved
 * there after the entry. That shows where no argument arrives in it. test_conventions.py has a
 * case.
 */
bool is_moved_there_later(const struct spot *spot, const struct location *location);
/* $argN, from 1. *type is NULL if nothing says what it is. */
err_t spot_argument(struct resolver *resolver, struct spot *spot, uint64_t number,
		    struct variable *value);
err_t spot_result(struct resolver *resolver, struct spot *spot, struct variable *value);
err_t spot_caller(struct resolver *resolver, struct spot *spot, const struct fetch **fetch);

/*
 * In unoptimised code, moves an entry to where the parameters have been stored,
 * if that is sound.
 */
bool spot_skip_prologue(struct resolver *resolver, struct spot *spot);
/* "lines 3-5, 9", or NULL. */
const char *spot_available_lines(struct resolver *resolver, struct spot *spot,
				 const struct variable *variable);
