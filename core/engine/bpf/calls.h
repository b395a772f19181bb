/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The code that pairs a call's end with its start in the kernel, and follows the calls of a tree.
 */
#pragma once

#include "engine/bpf/expressions.h"

/* What the routines for calls are told, from struct pair_rules. */
enum call_rules {
	RULE_SPAN = 1,
	RULE_SUPERSEDED = 2,
};

/* Sets the workspace's key and call.frame, from the words that pairing needs. */
void emit_call_key(struct emitter *emitter);
/* Calls one of the routines for calls, with the site's rules. */
void emit_call_routine(struct emitter *emitter, enum routine routine);
/* At a start: works out what its end will need. */
void emit_carrying(struct emitter *emitter);
void emit_call_flag(struct function *code, enum call_flags flag);
/* Goes to @label if the call has @flag. */
void emit_jump_if_call(struct function *code, enum call_flags flag, struct label *label);
