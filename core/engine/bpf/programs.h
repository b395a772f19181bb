/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program of a bundle, which the kernel runs at each of its stops. */
#pragma once

#include "engine/bpf/bundles.h"
#include "engine/bpf/family.h"

struct program_writer {
	const struct context *context;
	struct arena *arena; /* the program and its table end with it */
	const struct generator *generator;
	const struct audience *audience;
	const struct family *family; /* NULL if the audience names no process */
};

/* Sets bundle->program. */
err_t load_bundle(const struct program_writer *writer, struct bundle *bundle);
