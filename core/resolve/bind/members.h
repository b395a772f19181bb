/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For listings: whether a variable can be shown, and what members a value has. */
#pragma once

#include "resolve/bind/scope.h"

/* Why no part of the variable can be shown at the spot, or NULL. */
const char *why_not_shown(const struct scope *scope, const struct variable *variable);

struct listed_member {
	const char *name; /* as a value, from the start: "order->at.x" */
	const struct type *type;
	const char *unavailable;
};

struct listed_members VEC(struct listed_member);

/* Pointers of every kind are followed. It is no error for the value to have no members. */
err_t list_members(const struct scope *scope, const struct request *request,
		   struct listed_members *members);
