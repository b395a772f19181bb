/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* C's literals: 42, 0x2aUL, 1.5e3f, '\n'. */
#pragma once

#include "syntax/lexer.h"
#include "syntax/term.h"

/* Takes the number or character that comes next, and fills in @term's number and literal. */
err_t parse_literal(struct lexer *lexer, struct term *term);
/* Takes a string in either kind of quotes. */
void parse_text(struct lexer *lexer, struct term *term);
/* Whether a TOKEN_CHARACTER holds just one, and so is no string in the quotes of SQL or Python. */
bool is_one_character(const struct token *token);
/* Takes a time such as 500ms or 1.5s, if one comes next. */
bool parse_time(struct lexer *lexer, bool allows_blank, struct term *term);
