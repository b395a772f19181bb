/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A binary together with what it takes to read its code: a decoder, symbols, relocations and its
 * debug file. The costly parts are loaded when first asked for, so use the functions below rather
 * than the members debug, symbols and slots.
 */
#pragma once

#include "program/arch/instruction.h"
#include "program/dwarf/frames.h"
#include "program/elf/debugfile.h"
#include "program/elf/dynamic.h"
#include "program/elf/symbols.h"

struct program {
	struct arena *arena;
	struct binary *binary;
	struct frames *frames; /* its call frame information */
	struct decoder *decoder;
	unsigned int go_version; /* 0 if it is not Go */
	struct debug_search debug;
	struct symbols symbols;
	struct slots slots;
	struct map examined, never_returning; /* sets of functions, for call_never_returns() */
	/* What find_stack_switching() and find_confinement() answered; 0 until they are called. */
	unsigned char stack_switching, confinement;
	bool has_debug, has_symbols, has_slots; /* that part was loaded, even if it is empty */
	bool has_text_relocations;
};

struct program *program_new(struct binary *binary);
struct programs VEC(struct program *);

/*
 * Like program_new(), but no debug file is ever sought or downloaded. It is for a file that is not
 * itself probed, such as another library of the same process.
 */
struct program *program_new_alone(struct binary *binary);
/* The results of the search for its debug file. The first call searches, and may download. */
struct debug_search *program_debug(struct program *program);
/*
 * Its own symbols. Without a .symtab, those of its debug file are added, or failing that, of Go's
 * function table or of MiniDebugInfo.
 */
struct symbols *program_symbols(struct program *program);
const struct slots *program_slots(struct program *program);
/* Whether it defines or imports @name. */
bool program_mentions(struct program *program, const char *name);

/* The C library or its loader. They have code for many hazards that few programs ever run. */
bool program_is_c_library(const struct program *program);

struct code_section {
	vaddr_t address;
	struct bytes bytes;
};

struct code_sections VEC(struct code_section);

/* All its code: the executable sections, or in a file without section headers, such segments. */
struct code_sections program_code(struct arena *arena, const struct program *program);
/* Decodes the instruction at @address. One that the loader patches gets HAZARD_RELOCATED. */
bool program_decode(struct program *program, vaddr_t address, struct instruction *instruction);
/* True only if program_decode() would succeed there and find no hazard. It is much faster. */
bool program_is_surely_harmless(const struct program *program, vaddr_t address);
/* False only if no direct jump in @range leads to @target. Much faster than decoding the range. */
bool program_may_jump_to(const struct program *program, struct range range, vaddr_t target);
/*
 * The bounds of the function, or the cold part of one, around @address: by its symbol, or else by
 * call frame information. False if neither knows.
 */
bool program_extent(struct program *program, vaddr_t address, struct range *extent);
