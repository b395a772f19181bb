/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a trace's programs on its stops, each by the best route that the kernel has. */
#pragma once

#include "engine/bpf/programs.h"
#include "engine/tracefs/private_events.h"

/* The caller sets the first part, and leaves the rest zero. */
struct attachments {
	const struct context *context;
	const struct tracefs *tracefs; /* NULL if it is not to be had */
	const struct bpf_abilities *can;
	const struct audience *audience;
	struct generator *generators[2]; /* for programs, and for the kernel */
	unsigned int maxactive;		 /* for a kernel's return probe that asks for none */

	struct arena *attached; /* what the probes need while they are set; NULL once none is */
	struct holders holders;
	struct family *family; /* NULL if the audience names no process */
	struct bundles bundles;
	struct private_events own;
	struct arena *claimed; /* the claim on those events; NULL if there are none */
};

/* Even after a failure, attachments_close() must follow. */
err_t attachments_open(struct attachments *attachments, const struct stops *stops);
/* How many hits kprobes have missed so far, in any process. */
uint64_t attachments_missed(const struct attachments *attachments);
/* Takes the probes off. No program is running afterwards. */
void attachments_detach(struct attachments *attachments);
/* Does that, and removes the events. It may be called again, and never bails out. */
err_t attachments_close(struct attachments *attachments);
