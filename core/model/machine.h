/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The few facts of a processor that values depend on. program/arch/ has all the rest. */
#pragma once

#include <stdbool.h>

struct machine {
	bool big_endian;
	unsigned int word_size; /* in bytes */
};

#define NO_REGISTER (-1)
/* DWARF has no number for some registers, such as x86's flags. Ours count from here. */
#define FIRST_UNNUMBERED_REGISTER 1000

enum register_kind {
	REGISTER_GENERAL, /* the kernel saves it at every hit, in struct pt_regs */
	REGISTER_VECTOR,  /* or floating-point */
	REGISTER_SPECIAL, /* any other, or one that the architecture's descriptor does not list */
};

/* A register is known by its DWARF number. The name is for text that leaves the library. */
struct machine_register {
	enum register_kind kind;
	int number;	  /* NO_REGISTER if only its kind or its name is known */
	const char *name; /* a general register always has one: that of its place in pt_regs */
};
