// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/value_names.h"

#include "resolve/bind/call_ends.h"

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

/* A suffix such as :s32 gives a word its type, as a cast would. */
static err_t term_of_value(struct arena *arena, const struct request *value,
			   const struct term **term)
{
	const struct storage *storage = &value->suffix.storage;
	enum term_kind kind = value->term->kind;
	struct term cast = **term;

	*term = value->term;
	if (!value->is_user && (!value->suffix_text || equal(value->suffix_text, "string")))
		return NULL;
	if ((kind != TERM_RETVAL && kind != TERM_ARGUMENT && kind != TERM_REGISTER) ||
	    value->is_user || value->presentation || value->suffix.display == SHOW_FLOAT ||
	    storage->kind > STORE_HEX || !storage->size || storage->count)
		return with_hint(refuse("an expression cannot use the type that '%s' is shown with",
					value->name ?: value->text),
				 "write the expression itself, with a cast if it needs one");
	cast.kind = TERM_CAST;
	cast.moment = value->term->moment;
	cast.operand = value->term;
	cast.type.name = text_format(arena, "%c%u", storage->kind == STORE_SIGNED ? 's' : 'u',
				     8 * storage->size);
	*term = arena_copy(arena, &cast, sizeof(cast));
	return NULL;
}

/* A value that is named stays what it is shown as, wherever the rest of its comparison is read. */
static const struct term *at_own_end(const struct scope *scope, const struct term *value,
				     enum moment asked)
{
	const struct spot *start = scope->start ? scope->start->scope.spot : scope->spot;

	if (!scope->resolver->policy.pairs_calls && !asked)
		return value;
	return term_at(scope->resolver->arena, value,
		       asked
			       ?: is_read_at_end(start, value) ? AT_END
							       : AT_START);
}

static err_t expand_value_names(const struct scope *scope, const struct term **term)
{
	struct resolver *resolver = scope->resolver;
	const struct request *named;
	struct request value;
	enum moment asked;
	struct term *copy;

	if (!*term)
		return NULL;
	asked = (*term)->moment;
	named = vec_find(each, &resolver->spec->requests,
			 (*term)->kind == TERM_VARIABLE && equal(each->name, (*term)->name));
	if (named && named->term->kind == TERM_BACKTRACE)
		return refuse("'%s' is a backtrace, and cannot be an operand", named->name);
	if (named) {
		value = *named;
		TRY(settle_casts(scope, &value));
		TRY(term_of_value(resolver->arena, &value, term));
		*term = at_own_end(scope, *term, asked);
		return NULL;
	}
	*term = copy = arena_copy(resolver->arena, *term, sizeof(**term));
	TRY(expand_value_names(scope, &copy->operand));
	TRY(expand_value_names(scope, &copy->second));
	return expand_value_names(scope, &copy->third);
}

err_t expand_request(const struct scope *scope, struct request *request)
{
	struct request whole;

	TRY(settle_casts(scope, request));
	whole = *request;
	TRY(term_of_value(scope->resolver->arena, &whole, &request->term));
	return scope->fields ? NULL : expand_value_names(scope, &request->term);
}
