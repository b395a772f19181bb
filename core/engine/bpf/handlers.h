/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A stop is one probe in the kernel's sense: an instruction, or the return from a function. Several
 * sites may share it. Its handler is the function that makes their records.
 */
#pragma once

#include "engine/bpf/generator.h"
#include "engine/bpf/lowering.h"

struct captures VEC(struct site_capture *);

struct stop {
	const struct site *site; /* any of those that are there */
	unsigned int maxactive;	 /* as its probe asked for it, or 0 */
	enum when_refused when_refused;
	struct captures recorded; /* their records have consecutive site numbers, from first_site */
	size_t first_site;
	struct captures later; /* sites that need what registers hold at this entry */
	const struct function *handler;
	uint64_t address;  /* in the running kernel; 0 if that is not known */
	bool is_at_symbol; /* that is where a function starts */
};

struct stops VEC(struct stop *);

/* A handler takes the workspace and the saved registers. This widens shared->record_room. */
const struct function *write_handler(const struct generator *generator, const struct stop *stop);
/* Whether some site there has a word for which @test holds. */
bool stop_has_word(const struct stop *stop, bool (*test)(const struct expr *word));
