/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The name of a type, as a cast or the format of a system call's event writes it. */
#pragma once

#include "syntax/term.h"

enum type_likeness {
	NOT_A_TYPE,
	MAY_BE_A_TYPE, /* a lone name, which could as well be a variable's */
	SURELY_A_TYPE,
};

/* Takes all of @text: "unsigned long", "const struct order *", "std::vector<int> *", "main.T *". */
enum type_likeness parse_type_name(struct arena *arena, const char *text, struct type_name *type);
/* Whether it is one of the words of which C's own types are made, such as "unsigned". */
bool is_basic_type_word(const char *word);
