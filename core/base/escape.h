/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Escapes untrusted text, such as a symbol's name or a traced string, so that it cannot send
 * commands to a terminal or break the syntax around it. Printable UTF-8 is left as it is.
 */
#pragma once

#include "base/text.h"

/* Control codes and broken UTF-8 become \xNN. */
void text_add_printable(struct text *text, const char *string);
/* As a C string literal. The bytes may hold NULs. */
void text_add_quoted_bytes(struct text *text, const char *bytes, size_t size);
/* As a JSON string. A byte that is not UTF-8 becomes the text \xNN. */
void text_add_json(struct text *text, const char *string);
void text_add_json_bytes(struct text *text, const char *bytes, size_t size);
