/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Call frame information. Stripped files keep theirs, so this needs no other DWARF. */
#pragma once

#include "program/elf/binary.h"

struct frames;
struct Dwarf;

/* The CFA is base + offset, or what lies there. */
struct cfa_rule {
	int base; /* a DWARF register number */
	int64_t offset;
	bool is_indirect;
	vaddr_t end; /* of the code that the rule is for */
};

struct frames *frames_new(const struct binary *binary);
/* For its .debug_frame. */
void frames_add_dwarf(struct frames *frames, struct Dwarf *dwarf);

bool frames_cfa_at(struct frames *frames, vaddr_t address, struct cfa_rule *rule);
/* The rule that ties the CFA to register @base in the body of a function, if there is one. */
bool frames_settled_cfa(struct frames *frames, const struct ranges *function, int base,
			vaddr_t prologue_end, struct cfa_rule *rule);
/* The function, or cold part of one, that .eh_frame describes at @address. */
bool frames_extent_at(struct frames *frames, vaddr_t address, struct range *extent);
