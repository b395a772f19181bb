/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A binary with what it takes to read its code. Each part is loaded when first asked for. */
#pragma once

#include "program/arch/instruction.h"
#include "program/dwarf/frames.h"
#include "program/elf/debugfile.h"
#include "program/elf/symbols.h"
#include "program/loader/dynamic.h"

struct program {
	struct arena *arena;
	struct binary *binary;
	struct frames *frames;
	struct decoder *decoder;
	unsigned int go_version; /* 0 if it is not Go */
	struct debug_search debug;
	struct symbols symbols;
	struct slots slots;
	struct map examined, never_returning; /* sets of functions, for call_never_returns() */
	unsigned char stack_switching, confinement; /* see their headers; 0 until they are known */
	bool has_debug, has_symbols, has_slots, has_text_relocations;
};

struct program *program_new(struct binary *binary);
struct programs VEC(struct program *);

/* For a file that is only looked over. No debug file is sought for it, let alone downloaded. */
struct program *program_new_alone(struct binary *binary);
/* The search for its debug file, done. */
struct debug_search *program_debug(struct program *program);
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

struct code_sections program_code(struct arena *arena, const struct program *program);
bool program_decode(struct program *program, vaddr_t address, struct instruction *instruction);
/* False only if no direct jump in @range leads to @target. Much faster than decoding the range. */
bool program_may_jump_to(const struct program *program, struct range range, vaddr_t target);
/* The function, or the cold part of one, around @address. */
bool program_extent(struct program *program, vaddr_t address, struct range *extent);
