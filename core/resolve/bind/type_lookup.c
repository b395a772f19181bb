// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/type_lookup.h"

#include <elf.h>

#include "syntax/type_name.h"

const struct type *type_for_number(struct arena *arena, struct number_type number)
{
	const char *name = number.is_float     ? (number.bits == 32 ? "float" : "double")
			   : number.bits == 32 ? (number.is_signed ? "int" : "unsigned int")
					       : (number.is_signed ? "long" : "unsigned long");

	return type_basic(arena,
			  (struct type){ .kind = number.is_float ? TYPE_FLOAT : TYPE_INTEGER,
					 .size = number.bits / 8,
					 .is_signed = number.is_signed },
			  name);
}

static size_t count_word(const struct strings *words, const char *word)
{
	size_t count = 0;

	vec_each(each, words)
		count += equal(*each, word);
	return count;
}

bool has_signed_char(const struct arch *arch)
{
	return arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386;
}

/* C's own types need no debug information. */
static bool describe_basic_type(struct arena *arena, const struct arch *arch, const char *name,
				struct type *type)
{
	struct strings words = text_split(arena, name, " ");
	size_t longs = count_word(&words, "long");

	*type = (struct type){ .kind = TYPE_INTEGER,
			       .size = longs > 1 ? 8
				       : longs	 ? arch->word_size
						 : 4,
			       .is_signed = !count_word(&words, "unsigned") };
	if (equal(name, "void"))
		*type = (struct type){ .kind = TYPE_VOID };
	else if (equal(name, "bool") || equal(name, "_Bool"))
		*type = (struct type){ .kind = TYPE_BOOL, .size = 1 };
	else if (count_word(&words, "float") || count_word(&words, "double"))
		*type = (struct type){ .kind = TYPE_FLOAT,
				       .size = longs			     ? 16
					       : count_word(&words, "float") ? 4
									     : 8 };
	else if (equal(name, "char"))
		*type = (struct type){ .kind = TYPE_CHAR,
				       .size = 1,
				       .is_signed = has_signed_char(arch) };
	else if (count_word(&words, "char") || count_word(&words, "short"))
		type->size = count_word(&words, "char") ? 1 : 2;
	else if (count_word(&words, "__int128"))
		type->size = 16;
	return !vec_find(word, &words, !is_basic_type_word(*word));
}

/* Everybody knows these, but a file describes only those it uses, and a stripped one none. */
static bool describe_sized_integer(const struct arch *arch, const char *name, struct type *type)
{
	static const char *const sizes[] = { "8", "16", "32", "64" };
	const char *digits = name + strcspn(name, "0123456789");
	size_t prefix = digits - name;

	*type = (struct type){ .kind = TYPE_INTEGER,
			       .size = arch->word_size,
			       .is_signed = *name != 'u' };
	if (is_one_of(name, (const char *const[]){ "size_t", "ssize_t", "uintptr_t", "intptr_t",
						   NULL })) {
		type->is_signed &= !equal(name, "size_t");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const char *rest = after_prefix(digits, sizes[i]);

		type->size = 1 << i;
		if (equal(rest, "") && prefix == 1 && strchr("usi", *name))
			return true;
		if (equal(rest, "_t") && after_prefix(name + (*name == 'u'), "int") == digits)
			return true;
	}
	return false;
}

static struct named_type find_in_target(struct target *target, const struct function_copy *near,
					const struct type_query *query)
{
	struct debuginfo *debuginfo = target_debuginfo(target);
	struct named_type found = {};

	/* BTF has one of each type, and is far quicker to search than a kernel's DWARF. */
	if (target->kind->find_name)
		found = target->kind->find_name(target, query);
	if (debuginfo && (!found.type || found.is_ambiguous))
		found = debuginfo_find_name(debuginfo, near, query);
	return found;
}

static struct named_type find_among(const struct targets *targets, const struct target *searched,
				    const struct type_query *query)
{
	struct named_type found = {};

	vec_each(target, targets)
		if (!found.type && *target != searched && (*target)->arch == searched->arch)
			found = find_in_target(*target, NULL, query);
	return found;
}

static struct named_type find_in_libraries(const struct scope *scope,
					   const struct type_query *query)
{
	struct target_set *set = scope->resolver->targets;
	struct named_type found;
	struct targets needed;

	if (scope->spot->target->is_kernel || scope->stays_in_file)
		return (struct named_type){};
	found = find_among(&set->all, scope->spot->target, query);
	if (found.type || !set->others)
		return found;
	needed = set->others(set, query->name);
	return find_among(&needed, scope->spot->target, query);
}

static struct named_type find_in_file(const struct scope *scope, const struct type_query *query)
{
	return find_in_target(scope->spot->target, copy_at_spot(scope->spot), query);
}

static err_t check_unique(const struct named_type *found, const char *name)
{
	if (!found->is_ambiguous)
		return NULL;
	return fail(SDTPROBE_EREFUSED, "several things are called %s, and they differ", name);
}

static err_t find_named_type(const struct scope *scope, const struct type_name *name,
			     const struct type **type)
{
	struct type_query query = { .name = name->name, .keyword = name->keyword };
	struct arena *arena = scope->resolver->arena;
	const struct arch *arch = scope->spot->target->arch;
	struct named_type found;
	struct type basic;

	if (!name->keyword && (describe_basic_type(arena, arch, name->name, &basic) ||
			       describe_sized_integer(arch, name->name, &basic))) {
		*type = type_basic(arena, basic, name->name);
		return NULL;
	}
	found = find_in_file(scope, &query);
	if (!found.type)
		found = find_in_libraries(scope, &query);
	*type = found.type;
	if (found.type)
		return check_unique(&found, name->name);
	if (!scope->spot->target->is_kernel && !target_debuginfo(scope->spot->target))
		return with_context(target_lacks_debuginfo(scope->spot->target),
				    "no type is known as '%s'", name->name);
	return fail(SDTPROBE_ENOTFOUND, "the debug information defines no %s '%s'",
		    name->keyword ?: "type", name->name);
}

err_t find_type(const struct scope *scope, const struct type_name *name, const struct type **type)
{
	TRY(find_named_type(scope, name, type));
	for (unsigned int i = 0; i < name->pointers; i++)
		*type = type_pointer_to(scope->resolver->arena, *type,
					scope->spot->target->machine.word_size, name->is_user);
	return NULL;
}

/* Libraries are left out, or each misspelt variable would read all their DWARF. */
err_t find_enumerator(const struct scope *scope, const char *name, struct named_type *found)
{
	*found = find_in_file(scope, &(struct type_query){ .name = name, .is_enumerator = true });
	return found->type ? check_unique(found, name)
			   : fail(SDTPROBE_ENOTFOUND, "there is no enumerator '%s'", name);
}

const struct type *complete_type(const struct scope *scope, const struct type *type)
{
	struct named_type found;

	type = type_completed(type);
	if (!type->is_declaration || !type_name(type))
		return type;
	found = find_in_libraries(
		scope, &(struct type_query){ .name = type_qualified_name(type),
					     .keyword = type->is_union ? "union" : "struct" });
	return found.type && !found.is_ambiguous ? found.type : type;
}

err_t lacks_definition(const struct type *type)
{
	err_t error = fail(SDTPROBE_ENOTFOUND, "the debug information has no definition of %s",
			   type_spelling(type));

	if (!after_prefix(type_qualified_name(type) ?: "", "std::"))
		return error;
	return with_hint(error, "clang leaves it to the C++ library: install that library's debug "
				"package, or compile with -fstandalone-debug");
}
