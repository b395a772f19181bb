/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A trace event as the kernel holds it: one layout of fields, and for each site the text that tells
 * the kernel how to fetch them. The tracefs engine makes these from a plan, and notes keep them.
 */
#pragma once

#include "base/error.h"
#include "model/formula.h"
#include "model/plan.h"

struct field {
	const char *name;
	struct storage storage;
	struct display display;
};

struct fields VEC(struct field);

struct event_site {
	struct probed_file *file;
	const char *point; /* function+offset, or a marker */
	vaddr_t address;   /* 0 in the kernel */
	struct file_offset offset, semaphore;
	const char *symbol;	/* a kprobe's place: [MODULE:]SYMBOL+OFFSET */
	struct strings fetches; /* one for each field; one with a colon has a type of its own */
	enum when_refused when_refused;
};

struct event {
	const char *group, *name;
	const char *probe; /* as it was typed */
	bool is_kernel;
	bool is_return; /* the kernel's return probe, as against probes on return instructions */
	unsigned int maxactive;
	enum sdtprobe_edge edge;
	struct fields fields;
	/*
	 * None if each field is a value. Sites may differ in how their values are made, and then
	 * the last field has the index of the formula that holds.
	 */
	struct VEC(struct formula) formulas;
	struct VEC(struct event_site) sites; /* none, once the kernel has refused the event */
	unsigned int id; /* the kernel's, which recordings hold too; 0 if not known */
};

struct events VEC(struct event *);
