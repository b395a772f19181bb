// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/fetches.h"

#include <sys/utsname.h>

#include "engine/tracefs/spelling.h"
#include "program/kernel.h"
#include "resolve/bind/scope.h"
#include "resolve/place/markers.h"

/* $argN:string and $retval:u8[4] take the value for an address, whatever its declared type. */
static const struct type *type_for(struct resolver *resolver, const struct spot *spot,
				   const struct request *request, const struct variable *value)
{
	const struct cast *cast = &request->cast;
	unsigned int word = spot->target->machine.word_size;
	const struct type *type = value->type;

	if (request->kind != REQUEST_VARIABLE && !request->steps.count &&
	    (is_string_storage(&cast->storage) || cast->storage.count) &&
	    (!type || type->size == word) && !(type && type->kind == TYPE_POINTER && type->is_user))
		return type_plain(resolver->arena, TYPE_POINTER, word, false);
	if (type)
		return type;
	/*
	 * What returns an errno is mostly an int, and the upper half of its
	 * register is undefined.
	 */
	return type_plain(resolver->arena, TYPE_INTEGER,
			  cast->display == SHOW_ERRNO  ? 4
			  : cast->display == SHOW_BOOL ? 1
						       : word,
			  false);
}

err_t fetch_value(struct resolver *resolver, struct spot *spot, const struct request *request,
		  const struct variable *value, struct argument *argument)
{
	struct walk walk = walk_start(resolver->arena, spot->target->machine,
				      type_for(resolver, spot, request, value), value->location);
	struct cast cast = request->cast;
	const char *why = value->location.kind == LOCATION_MISSING ? value->location.why : NULL;

	if (why)
		return fail(SDTPROBE_EREFUSED, "%s", why);
	if (!value->type && request->steps.count)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "its type is not known, so neither are its members"),
				 "write +OFFSET(%s), with the member's offset in bytes for OFFSET",
				 request->variable);
	if (spot->marker && request->kind != REQUEST_VARIABLE && !cast.storage.kind &&
	    !walk.object.type->is_signed && walk.object.type->kind == TYPE_INTEGER)
		cast.storage.kind = STORE_UNSIGNED;
	if (!value->type && !cast.display)
		cast.display = SHOW_HEX;
	vec_each(step, &request->steps)
		TRY(step->kind == STEP_INDEX
			    ? walk_index(&walk, step->index)
			    : walk_member(&walk, step->name, step->kind == STEP_ARROW));
	walk.object.is_user |= request->is_user && (walk.object.location.kind == LOCATION_MEMORY ||
						    is_string_storage(&cast.storage));
	/*
	 * "@user" is for the last dereference: the pointer to a string is in
	 * kernel memory still.
	 */
	if (request->is_user && is_string_storage(&cast.storage) &&
	    walk.object.type->kind == TYPE_POINTER) {
		walk.object.is_user = false;
		cast.storage.kind = STORE_USER_STRING;
	}
	return walk_fetch(&walk, &cast, argument);
}

err_t marker_argument(struct resolver *resolver, struct spot *spot, uint64_t number,
		      struct variable *value)
{
	struct marker_operands operands =
		marker_operands(resolver->arena, spot->target, spot->marker);
	const struct marker_operand *operand;

	if (number > operands.count)
		return fail(SDTPROBE_ENOTFOUND, "the marker has %zu argument%s", operands.count,
			    plural(operands.count));
	operand = &operands.at[number - 1];
	*value = (struct variable){ .type = operand_type(resolver->arena, operand),
				    .location = operand->location };
	if (operand->may_be_hidden)
		remark(resolver, SDTPROBE_NOTE,
		       "taking %s for the exported variable: the file has lost its local symbols, "
		       "so a static of that name cannot be ruled out",
		       operand->symbol);
	if (value->location.kind == LOCATION_MISSING)
		value->location.why =
			text_format(resolver->arena, "%s (%s)", value->location.why, operand->text);
	return NULL;
}

static err_t value_of(struct resolver *resolver, struct spot *spot, const struct fetch *root,
		      struct variable *value)
{
	if (root->kind == FETCH_RETVAL)
		return spot_result(resolver, spot, value);
	return (spot->marker ? marker_argument : spot_argument)(resolver, spot, root->number,
								value);
}

/* +8($arg1): the offset joins whatever constant the argument's place already has. */
static err_t dereference_value(struct resolver *resolver, struct spot *spot,
			       const struct fetch *raw, const struct fetch **bound)
{
	struct request word = { .kind = REQUEST_RAW,
				.cast = {
					.storage = { .kind = STORE_HEX, .size = 1, .count = 1 } } };
	struct argument argument = { .fetch = raw };
	struct variable value = {};
	struct fetch memory;

	TRY(value_of(resolver, spot, raw->base, &value));
	TRY(fetch_value(resolver, spot, &word, &value, &argument));
	memory = *argument.fetch;
	memory.number = wrapping_add(memory.number, raw->number);
	memory.is_user |= raw->is_user;
	*bound = arena_copy(resolver->arena, &memory, sizeof(memory));
	return NULL;
}

static err_t bind_symbol(struct resolver *resolver, struct spot *spot, struct fetch *memory)
{
	const struct symbol *symbol =
		symbols_find(target_symbols(spot->target), memory->base->name);

	/* The kernel itself looks in every module. */
	if (spot->target->is_kernel && (!symbol || !spot->target->program))
		return kernel_check_variable(spot->target, memory->base->name);
	if (!symbol)
		return fail(SDTPROBE_ENOTFOUND, "%s has no symbol %s", spot->target->name,
			    memory->base->name);
	if (symbol->kind == SYMBOL_THREAD_LOCAL)
		return fail(SDTPROBE_EREFUSED,
			    "it is thread-local, and probes cannot read the thread pointer");
	*memory = *fetch_memory(resolver->arena, &fetch_link_base,
				wrapping_add(memory->number, (int64_t)symbol->address));
	return NULL;
}

static err_t bind_register(struct arena *arena, struct spot *spot, struct fetch *fetch,
			   struct register_part *part)
{
	char *lower = text_copy(arena, fetch->name);

	/* Processor manuals write %RDI. */
	for (char *c = lower; *c; c++)
		*c += *c >= 'A' && *c <= 'Z' ? 'a' - 'A' : 0;
	if ((arch_find_register(spot->target->arch, fetch->name, part) ||
	     arch_find_register(spot->target->arch, lower, part)) &&
	    !part->shift) {
		fetch->name = part->name;
		return NULL;
	}
	return fail(SDTPROBE_EREFUSED, "%%%s is not a register that probes can read on %s",
		    fetch->name, spot->target->arch->name);
}

static err_t bind_verbatim(struct resolver *resolver, struct spot *spot, struct fetch *fetch)
{
	const struct arch *arch = spot->target->arch;

	if (spot->target->is_kernel)
		return NULL;
	if (*fetch->name == '\\')
		return fail(SDTPROBE_EREFUSED, "a uprobe records a string constant as (fault)");
	/* A 64-bit kernel would count a 32-bit process's stack in its own words. */
	if (arch->word_size == 4 && after_prefix(fetch->name, "$stack") && fetch->number >= 0)
		*fetch = *fetch_memory(resolver->arena,
				       fetch_register(resolver->arena, arch->stack_pointer),
				       4 * fetch->number);
	return NULL;
}

static err_t bind_chain(struct resolver *resolver, struct spot *spot, const struct fetch *raw,
			const struct fetch **bound, struct register_part *part)
{
	struct fetch *fetch = arena_copy(resolver->arena, raw, sizeof(*raw));

	*bound = fetch;
	switch (raw->kind) {
	case FETCH_REGISTER:
		return bind_register(resolver->arena, spot, fetch, part);
	case FETCH_CALLER:
		return spot_caller(resolver, spot, bound);
	case FETCH_VERBATIM:
		return bind_verbatim(resolver, spot, fetch);
	case FETCH_FILE_OFFSET:
		return spot->target->is_kernel
			       ? fail(SDTPROBE_EREFUSED, "@+OFFSET is for uprobes only")
			       : NULL;
	case FETCH_MEMORY:
		if (raw->base->kind == FETCH_ARGUMENT || raw->base->kind == FETCH_RETVAL)
			return dereference_value(resolver, spot, raw, bound);
		if (raw->base->kind == FETCH_SYMBOL)
			return bind_symbol(resolver, spot, fetch);
		return bind_chain(resolver, spot, raw->base, &fetch->base,
				  &(struct register_part){});
	default:
		return NULL;
	}
}

static void type_raw(const struct request *request, unsigned int natural_size,
		     struct argument *argument)
{
	const struct fetch *raw = request->raw;
	struct storage *storage = &argument->storage;
	enum display_kind display = request->cast.display;

	*storage = request->cast.storage;
	if (!storage->kind && raw->kind == FETCH_VERBATIM && !after_prefix(raw->name, "$stack")) {
		storage->kind = STORE_STRING;
		display = SHOW_STRING;
	}
	storage->kind = storage->kind ?: STORE_HEX;
	if (request->is_user && storage->kind == STORE_STRING)
		storage->kind = STORE_USER_STRING;
	if (!storage->size && !is_string_storage(storage))
		storage->size = display == SHOW_ERRNO ? 4 : display == SHOW_BOOL ? 1 : natural_size;
	if (raw->kind == FETCH_CALLER && (!display || display == SHOW_SYMBOL))
		display = SHOW_CALLER;
	argument->display = (struct display){ .kind = display ?: SHOW_HEX,
					      .bits = storage->bit_width ?: 8 * storage->size };
}

err_t fetch_raw(struct resolver *resolver, struct spot *spot, const struct request *request,
		struct argument *argument)
{
	struct register_part part = { .size = spot->target->machine.word_size };
	const struct fetch *raw = request->raw;
	struct variable value = {};

	if (raw->kind == FETCH_ARGUMENT || raw->kind == FETCH_RETVAL) {
		TRY(value_of(resolver, spot, raw, &value));
		return fetch_value(resolver, spot, request, &value, argument);
	}
	TRY(bind_chain(resolver, spot, raw, &argument->fetch, &part));
	type_raw(request, part.size, argument);
	if (request->is_user && argument->fetch->kind == FETCH_MEMORY) {
		struct fetch *memory =
			arena_copy(resolver->arena, argument->fetch, sizeof(*memory));

		memory->is_user = true;
		argument->fetch = memory;
	}
	return NULL;
}

static err_t finish_chain(struct resolver *resolver, struct spot *spot, const struct fetch **chain)
{
	const struct arch *arch = spot->target->arch;
	struct fetch *fetch = arena_copy(resolver->arena, *chain, sizeof(*fetch));

	*chain = fetch;
	fetch->is_user &= spot->target->is_kernel;
	if (fetch->kind == FETCH_RETVAL && spot->kind == SPOT_RETURN_INSTRUCTION)
		*chain = fetch_register(resolver->arena, arch->c.result);
	if (fetch->kind == FETCH_CONSTANT && !resolver->targets->abilities->constants)
		return fail(SDTPROBE_EKERNEL,
			    "it is a constant, and this kernel cannot record those");
	if (fetch->kind != FETCH_MEMORY || fetch->base->kind == FETCH_CONSTANT)
		return NULL;
	if (fetch->base->kind == FETCH_LINK_BASE)
		return spot->target->ops->reach(resolver->arena, spot->target, spot->address,
						spot->kind == SPOT_RETURN, fetch->number, chain);
	return finish_chain(resolver, spot, &fetch->base);
}

static bool has_wider_kernel(const struct target *target)
{
	struct utsname host;

	return !target->is_kernel && target->arch->elf_machine == EM_386 && !uname(&host) &&
	       equal(host.machine, "x86_64");
}

static err_t check_storage(const struct abilities *abilities, const struct target *target,
			   struct storage *storage)
{
	if (storage->kind == STORE_USER_STRING && !abilities->user_strings)
		storage->kind = STORE_STRING;
	if (storage->kind != STORE_KERNEL_NAMED)
		return NULL;
	if (!target->is_kernel)
		return with_hint(
			fail(SDTPROBE_EREFUSED, ":%s is for kernel probes only", storage->name),
			":sym names an address in a program");
	if (*storage->name == '%' ? !abilities->dentry_names
				  : equal(storage->name, "symstr") && !abilities->symbol_strings)
		return fail(SDTPROBE_EKERNEL, "this kernel has no type %s", storage->name);
	return NULL;
}

err_t finish_argument(struct resolver *resolver, struct spot *spot, struct argument *argument)
{
	const char *text;

	TRY(check_storage(resolver->targets->abilities, spot->target, &argument->storage));
	TRY(finish_chain(resolver, spot, &argument->fetch));
	if (fetch_root(argument->fetch)->kind == FETCH_FILE_OFFSET)
		remark(resolver, SDTPROBE_WARNING,
		       "'%s' is read with @+OFFSET, which some kernels get wrong (Debian's 6.1.176 "
		       "does, 6.1.195 does not)",
		       argument->name);
	if (argument->fetch->base && argument->fetch->base->kind == FETCH_MEMORY &&
	    has_wider_kernel(spot->target))
		return fail(SDTPROBE_EREFUSED, "it takes a pointer from a 32-bit process's memory, "
					       "which a 64-bit kernel reads as 8 bytes");
	TRY(spell_fetch(resolver->arena, resolver->targets->abilities->fetch, argument->fetch,
			&argument->storage, &text));
	if (resolver->context->opts.offline &&
	    fetch_nesting(argument->fetch) > NEWER_FETCH_LIMITS.nesting)
		remark(resolver, SDTPROBE_NOTE,
		       "'%s' takes more than %u dereferences, which Linux 7.3 and later refuse",
		       argument->name, NEWER_FETCH_LIMITS.nesting);
	return NULL;
}
