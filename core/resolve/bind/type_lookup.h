/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside bind/: types and enumerators by name. They are sought in the probed file's DWARF, then in
 * its BTF, and then in the DWARF of the libraries around it.
 */
#pragma once

#include "resolve/bind/scope.h"

err_t find_type(const struct scope *scope, const struct type_name *name, const struct type **type);
/* SDTPROBE_ENOTFOUND if there is none. */
err_t find_enumerator(const struct scope *scope, const char *name, struct named_type *found);
/* As type_completed(), but a library may have the definition too. */
const struct type *complete_type(const struct scope *scope, const struct type *type);
/* The error for a struct that stays incomplete. */
MUST_CHECK err_t lacks_definition(const struct type *type);
/* Whether plain char is signed. */
bool has_signed_char(const struct arch *arch);
/* The C type that holds such a number. */
const struct type *type_for_number(struct arena *arena, struct number_type number);
