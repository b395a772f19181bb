// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes the names of functions and types from DWARF, with their scopes.
 *
 * A function need not have a symbol to demangle, as when it is only ever inlined. A user's query
 * must fit it all the same, so the name is written in the demangler's style: scopes in full,
 * typedefs resolved, and const after what it qualifies, as in app::show<int, 0>(char const*).
 */
#include "program/dwarf/naming.h"

#include "program/dwarf/internal.h"
#include "program/elf/names.h"

struct namer {
	struct debuginfo *debuginfo;
	struct text text;
};

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* A definition may lie outside its class or namespace. Its declaration is always inside. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int steps = 0; steps < LONGEST_CHAIN; steps++)
		if (!die_reference(&die, DW_AT_abstract_origin, &die) &&
		    !die_reference(&die, DW_AT_specification, &die) &&
		    !die_reference(&die, DW_AT_signature, &die))
			break;
	return die;
}

/* Finds the innermost namespace, type or function around @die. */
static bool find_scope_around(struct debuginfo *debuginfo, Dwarf_Die *die, Dwarf_Die *scope)
{
	SCRATCH(scratch, debuginfo->arena);
	struct dies around = {};

	if (is_named_scope(dwarf_tag(die)))
		around = dies_around(scratch, debuginfo, die);
	vec_keep(each, &around, is_named_scope(dwarf_tag(each)));
	if (around.count)
		*scope = *vec_last(&around);
	return around.count;
}

static void add_qualified_name(struct namer *namer, Dwarf_Die die, unsigned int depth)
{
	const char *name;
	Dwarf_Die scope;
	size_t length;

	die = declaration_of(die);
	if (depth < DEEPEST_TYPE && find_scope_around(namer->debuginfo, &die, &scope)) {
		add_qualified_name(namer, scope, depth + 1);
		text_add(&namer->text, "::");
	}
	name = dwarf_diename(&die)
		       ?: dwarf_tag(&die) == DW_TAG_namespace ? "(anonymous namespace)"
							      : "{unnamed type}";
	length = identifier_length(name);
	text_add_bytes(&namer->text, name, length);
	/* A blank keeps the sign of operator< apart from its template arguments. */
	if (length && name[length - 1] == '<' && name[length] == '<')
		text_add_char(&namer->text, ' ');
	text_add(&namer->text, name + length);
}

const char *die_source_name(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die)
{
	struct namer namer = { debuginfo, { .arena = arena } };

	add_qualified_name(&namer, *die, 0);
	return text_string(&namer.text);
}

/* gcc's DWARF names some integer types differently from the demangler. */
static const char *demangler_spelling(const char *name)
{
	static const char *const pairs[][2] = {
		{ "short int", "short" },
		{ "long int", "long" },
		{ "long long int", "long long" },
		{ "short unsigned int", "unsigned short" },
		{ "long unsigned int", "unsigned long" },
		{ "long long unsigned int", "unsigned long long" },
		{ "__int128 unsigned", "unsigned __int128" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (equal(name, pairs[i][0]))
			return pairs[i][1];
	return name;
}

/*
 * What a DIE of this tag adds after the type that it modifies, or NULL if it is no modifier. The
 * outermost const or volatile of a parameter is not part of a function's signature.
 */
static const char *suffix_of(int tag, bool is_outermost)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_const_type:
		return is_outermost ? "" : " const";
	case DW_TAG_volatile_type:
		return is_outermost ? "" : " volatile";
	case DW_TAG_typedef:
	case DW_TAG_restrict_type:
		return "";
	default:
		return NULL;
	}
}

/*
 * Writes the DW_AT_type of @holder. False for the types without a name, such as arrays, functions
 * and pointers to members, whose spelling is not attempted.
 */
static bool add_type_of(struct namer *namer, Dwarf_Die *holder, bool is_outermost,
			unsigned int depth)
{
	const char *suffix;
	Dwarf_Die type;

	if (!die_reference(holder, DW_AT_type, &type)) {
		text_add(&namer->text, "void");
		return true;
	}
	type = declaration_of(type);
	suffix = suffix_of(dwarf_tag(&type), is_outermost);
	if (suffix) {
		if (depth > DEEPEST_TYPE ||
		    !add_type_of(namer, &type, is_outermost && !*suffix, depth + 1))
			return false;
		text_add(&namer->text, suffix);
	} else if (!dwarf_diename(&type)) {
		return false;
	} else if (is_named_scope(dwarf_tag(&type))) {
		add_qualified_name(namer, type, 0);
	} else {
		text_add(&namer->text, demangler_spelling(dwarf_diename(&type)));
	}
	return true;
}

/*
 * Writes the parameters among the children of @list, without artificial ones such as this. @start
 * is the length that the text had before the first, and tells whether a comma is due.
 */
static bool add_parameters(struct namer *namer, Dwarf_Die *list, bool is_pack, size_t start)
{
	Dwarf_Die child;

	dwarf_each_child(&child, list) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_GNU_formal_parameter_pack && !is_pack &&
		    !add_parameters(namer, &child, true, start))
			return false;
		if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) ||
		    die_flag(&child, DW_AT_artificial))
			continue;
		if (namer->text.count > start)
			text_add(&namer->text, ", ");
		if (tag == DW_TAG_unspecified_parameters)
			text_add(&namer->text, "...");
		else if (!add_type_of(namer, &child, true, 0))
			return false;
	}
	return true;
}

/* The qualifiers of a method stand at the front of its mangled name: _ZNK, _ZNVKR. */
static void add_method_qualifiers(struct namer *namer, const char *linkage_name)
{
	const char *codes = after_prefix(linkage_name, "_ZN") ?: "";
	size_t count = strspn(codes, "VKRO");

	text_add(&namer->text, memchr(codes, 'K', count) ? " const" : "");
	text_add(&namer->text, memchr(codes, 'V', count) ? " volatile" : "");
	text_add(&namer->text, memchr(codes, 'R', count) ? " &" : "");
	text_add(&namer->text, memchr(codes, 'O', count) ? " &&" : "");
}

const char *source_name_of_copy(struct arena *arena, const struct function_copy *copy,
				bool with_signature)
{
	struct namer namer = { copy->debuginfo, { .arena = arena } };
	Dwarf_Die die;

	if (!die_at(copy->debuginfo, copy->function, &die))
		return with_signature ? NULL : copy->name;
	add_qualified_name(&namer, die, 0);
	if (!with_signature)
		return text_string(&namer.text);
	text_add_char(&namer.text, '(');
	if (copy->lacks_types || !add_parameters(&namer, &die, false, namer.text.count))
		return NULL;
	text_add_char(&namer.text, ')');
	add_method_qualifiers(&namer, copy->linkage_name ?: "");
	return text_string(&namer.text);
}
