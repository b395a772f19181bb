// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/members.h"

#include "resolve/bind/ask_engine.h"
#include "resolve/bind/expressions.h"
#include "resolve/bind/known.h"
#include "resolve/bind/presenting.h"
#include "resolve/bind/terms.h"
#include "resolve/bind/type_lookup.h"
#include "resolve/bind/values.h"

/* Damaged types may nest without end. */
#define MOST_MEMBERS 4096

/* Binds it as a probe would. */
static err_t try_to_show(struct walk walk)
{
	static const struct term term = { .kind = TERM_VARIABLE };
	const struct scope *scope = walk.scope;
	struct resolver *resolver = scope->resolver;
	struct site site = site_at(scope->spot);
	struct context quiet = *resolver->context;
	struct value value = { .name = "" };

	quiet.opts.on_message = NULL;
	TRY(present(&walk, &(struct request){ .term = &term }, (struct type_suffix){}, &value));
	TRY(bind_to_target(scope, &value));
	return resolver->engine->check_capture(
		resolver->engine,
		&(struct capture){
			.value = &value,
			.site = &site,
			.remarks = &(struct remarks){ .context = &quiet, .arena = walk.arena } });
}

static const char *why_object_not_shown(struct walk walk)
{
	err_t error = try_to_show(walk);

	return error ? error_text(walk.arena, error) : NULL;
}

/* What is in memory, or is a plain number, needs no trial. A unit may have thousands of globals. */
const char *why_not_shown(const struct scope *scope, const struct variable *variable)
{
	const struct location *location = &variable->location;
	const char *why = why_uncapturable(scope->resolver->arena, scope->resolver->engine,
					   location, variable->type);

	/* A reference that the compiler did away with is shown as what it refers to. */
	if (location->pointee &&
	    !why_object_not_shown(walk_start(scope, variable->type, *location)))
		return NULL;
	if (why || location->kind == LOCATION_MEMORY ||
	    (location->kind == LOCATION_VALUE && type_is_scalar(variable->type)))
		return why;
	return why_object_not_shown(walk_start(scope, variable->type, *location));
}

struct member_lister {
	const struct walk *value;
	const char *prefix;
	struct listed_members *members;
	size_t visits;
};

/* Those of base classes and of anonymous members are the struct's own. */
static void add_members_of(struct member_lister *lister, const struct type *type,
			   unsigned int depth)
{
	struct arena *arena = lister->value->arena;
	struct members members = {};

	if (type->kind != TYPE_STRUCT || depth > DEEPEST_TYPE ||
	    !type->source->members(type, &members))
		return;
	vec_each(member, &members) {
		struct walk walk = *lister->value;
		err_t error;

		if (lister->visits++ >= MOST_MEMBERS)
			return;
		if (!member->name)
			add_members_of(lister, member->type, depth + 1);
		if (!member->name || after_prefix(member->name, "_vptr"))
			continue;
		error = walk_member(&walk, member->name, false);
		vec_push(arena, lister->members,
			 (struct listed_member){
				 text_format(arena, "%s%s", lister->prefix, member->name),
				 member->type,
				 error ? error_text(arena, error) : why_object_not_shown(walk) });
	}
}

err_t list_members(const struct scope *scope, const struct request *request,
		   struct listed_members *members)
{
	const struct term *term = request->term;
	bool needs_parentheses = term->kind > TERM_INDEX && !ends_with(request->text, ")");
	struct member_lister lister = { .members = members };
	const struct type *type;
	struct known_type known;
	bool is_pointer = false;
	struct walk walk;

	TRY(bind_object(scope, *request, &walk));
	type = walk.object.type;
	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		bool is_smart = recognise(&walk, type, &known) && known.kind == KNOWN_POINTER;

		if (!is_smart && !type_is_indirect(type))
			break;
		is_pointer |= type->kind != TYPE_REFERENCE;
		type = complete_type(scope, is_smart ? known.element : type_inner(type));
	}
	lister.value = &walk;
	lister.prefix = text_format(
		walk.arena, needs_parentheses ? "(%s)%s" : "%s%s", request->text,
		is_pointer && !spot_language(scope->spot)->has_safe_pointers ? "->" : ".");
	add_members_of(&lister, type, 0);
	return NULL;
}
