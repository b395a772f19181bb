/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows processes, their threads and their children, and has probes set where they run. */
#pragma once

#include "engine/audience.h"
#include "engine/bpf/abilities.h"
#include "engine/bpf/generator.h"
#include "engine/bpf/holders.h"

struct event_ids VEC(unsigned int);

struct family;

/* It has no members yet. It ends with @arena, but @holders must be closed before that. */
err_t family_new(struct arena *arena, const struct context *context,
		 const struct generator *generator, const struct audience *audience,
		 struct holders *holders, struct family **family);
/* Goes to @outsider unless the thread whose id is in @tid is a member. */
void emit_membership(const struct family *family, struct function *code, enum reg tid,
		     struct label *outsider);
/* Takes the audience in. The probes of the trace events @ids are then set in members alone. */
err_t family_gather(struct family *family, const struct bpf_abilities *can,
		    const struct event_ids *ids);
/* Says what the user should know of what has happened since the last call. */
void family_check(struct family *family);
/* The threads that were members when last seen. Most may have ended. */
struct strings family_threads(struct arena *arena, const struct family *family);
