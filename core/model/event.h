/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A resolved probe as plain data: what goes to the kernel, into the notes and into the cache. */
#pragma once

#include "base/address.h"
#include "base/error.h"
#include "model/fetch.h"

struct named_range {
	vaddr_t address;
	uint64_t size;
	const char *name;
};

/* A probed file, as it was when the probe was made. */
struct probed_file {
	const char *path;	 /* the real one, or a module's name; NULL for the kernel */
	const char *kernel_path; /* the same, or /proc/self/fd/N where the kernel cannot use that */
	const char *reach;	 /* a path that leads to it from our root, or NULL */
	const char *build_id;
	uint64_t device, inode, size, modified_ns;
	struct VEC(struct named_range) functions; /* by address; only if a field may point at one */
};

struct field {
	const char *name;
	struct storage storage;
	struct display display;
};

struct fields VEC(struct field);

/* What follows if the kernel will not have a probe at some place. */
enum when_refused {
	FAIL_THE_ADD,
	SKIP_THE_EVENT, /* a wildcard found it */
	SKIP_THE_SITE,	/* it is one of several copies, or its event is shared */
};

struct site {
	struct probed_file *file;
	const char *point; /* function+offset, or a marker */
	vaddr_t address;
	struct file_offset offset, semaphore;
	const char *symbol;	/* a kprobe's place: [MODULE:]SYMBOL+OFFSET */
	struct strings fetches; /* one for each field */
	enum when_refused when_refused;
	bool is_refused;
};

struct event {
	const char *group, *name;
	const char *probe;			   /* as it was typed */
	const char *asked_point, *asked_arguments; /* its parts, or NULL; notes do not keep them */
	bool is_kernel;
	bool is_return; /* the kernel's return probe, as against probes on return instructions */
	unsigned int maxactive;
	enum sdtprobe_edge edge;
	struct fields fields;
	struct VEC(struct site) sites;
	enum sdtprobe_state state;
	unsigned int id; /* the kernel's, which recordings hold too; 0 if not known */
	bool is_skipped;

	const struct event *entry; /* of a latency pair's return */
	unsigned int frame_bias;   /* how far a return has moved the stack pointer */
};

struct events VEC(struct event *);

/* Fields that --latency adds for its own use. */
#define FRAME_FIELD "__frame"
#define FLOW_FIELD "__flow"
