// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads BTF with libbpf, and presents its types as the struct type of model/type.h.
 *
 * BTF is the compact description of its types and functions that a kernel carries even without
 * DWARF. Types refer to each other by ids, of which 0 is void. A module has split BTF: its ids
 * continue those of a base, normally the kernel's BTF, without which it cannot be read.
 */
#include "program/btf/btf.h"

#include <bpf/btf.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/map.h"

/*
 * This function came with libbpf 1.5. As a weak symbol it is NULL in an older libbpf, so it tells
 * what the loaded library can do, whichever header this was built with.
 */
// NOLINTNEXTLINE(readability-redundant-declaration)
__attribute__((weak)) int btf__relocate(struct btf *btf, const struct btf *base_btf);

struct btf_info {
	struct arena *arena;
	struct btf *btf;
	struct map functions; /* each function's struct btf_type, or &ambiguous, by name */
	struct map names;     /* the answers of btf_find_name() */
	unsigned int lookups; /* counted until all the functions are in the map */
};

struct btf_backed_type {
	struct type type;
	const struct btf_info *info;
	uint32_t declared;	       /* the id, with its typedefs and qualifiers */
	const struct btf_type *peeled; /* without them; NULL for void */
};

static const struct type_source btf_source;
/* Its address stands for a name that several functions with different prototypes share. */
static const struct btf_type ambiguous;

static void free_btf(void *btf)
{
	btf__free(btf);
}

err_t btf_info_open(const struct context *context, const char *path, const struct btf_info *base,
		    struct btf_info **info)
{
	struct btf *btf = btf__parse_raw_split(path, base ? base->btf : NULL);

	if (!btf)
		return fail_errno("cannot read the BTF in %s", path);
	arena_defer(context->arena, free_btf, btf);
	*info = arena_make(context->arena, struct btf_info, .arena = context->arena, .btf = btf);
	return NULL;
}

/* libbpf 1.1 reads split BTF only from files, so the bytes are put in a memfd. */
err_t btf_info_of_bytes(const struct context *context, const char *name, struct bytes bytes,
			const struct btf_info *base, struct btf_info **info)
{
	SCOPED_FD(fd, memfd_create("btf", MFD_CLOEXEC));
	err_t error;

	if (fd < 0 || !write_all(fd, bytes.at, bytes.size))
		return fail_errno("cannot read the BTF in %s", name);
	error = btf_info_open(context, text_format(context->arena, "/proc/self/fd/%d", fd), base,
			      info);
	return error ? with_context(error, "%s", name) : NULL;
}

bool btf_can_relocate(void)
{
	return btf__relocate;
}

err_t btf_info_of_module(const struct context *context, const char *name, struct bytes bytes,
			 struct bytes own_base, const struct btf_info *kernel,
			 struct btf_info **info)
{
	struct btf_info *distilled = NULL;

	if (!btf_can_relocate())
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "the BTF of %s builds on its own .BTF.base, and this libbpf "
				      "cannot relocate that to the kernel's types",
				      name),
				 "that needs libbpf 1.5; or load the module, and name it in place "
				 "of its file");
	TRY(btf_info_of_bytes(context, name, own_base, NULL, &distilled));
	TRY(btf_info_of_bytes(context, name, bytes, distilled, info));
	if (!btf__relocate((*info)->btf, kernel->btf))
		return NULL;
	*info = NULL;
	return fail(SDTPROBE_EFILE,
		    "the types in the .BTF.base of %s do not fit this kernel's: it was built for "
		    "another",
		    name);
}

static const struct btf_backed_type *as_btf_type(const struct type *type)
{
	return (const struct btf_backed_type *)type;
}

static const char *name_at(const struct btf_info *info, uint32_t offset)
{
	const char *name = btf__name_by_offset(info->btf, offset);

	return name && *name ? name : NULL;
}

/*
 * Steps over typedefs, qualifiers and type tags, and sets @is_user, if given, on passing the tag of
 * __user. NULL for void.
 */
static const struct btf_type *peel(const struct btf_info *info, uint32_t id, bool *is_user)
{
	for (int depth = 0; id && depth < DEEPEST_TYPE; depth++) {
		const struct btf_type *raw = btf__type_by_id(info->btf, id);

		if (!raw || (!btf_is_mod(raw) && !btf_is_typedef(raw)))
			return raw;
		if (is_user && btf_is_type_tag(raw) && equal(name_at(info, raw->name_off), "user"))
			*is_user = true;
		id = raw->type;
	}
	return NULL;
}

static enum type_kind kind_of(const struct btf_info *info, const struct btf_type *raw)
{
	if (btf_is_int(raw) && btf_int_encoding(raw) & BTF_INT_BOOL)
		return TYPE_BOOL;
	if (btf_is_int(raw))
		return equal(name_at(info, raw->name_off), "char") ? TYPE_CHAR : TYPE_INTEGER;
	if (btf_is_any_enum(raw))
		return TYPE_ENUM;
	if (btf_is_composite(raw) || btf_is_fwd(raw))
		return TYPE_STRUCT;
	if (btf_is_ptr(raw))
		return TYPE_POINTER;
	if (btf_is_array(raw))
		return TYPE_ARRAY;
	return btf_is_float(raw) ? TYPE_FLOAT : btf_is_func_proto(raw) ? TYPE_FUNCTION : TYPE_OTHER;
}

/*
 * Older BTF does not flag a signed enum, so a small negative value counts too. A large one is more
 * likely an unsigned value with its top bit set.
 */
static bool is_signed(const struct btf_type *raw)
{
	if (btf_is_int(raw))
		return btf_int_encoding(raw) & BTF_INT_SIGNED;
	for (int i = 0; btf_is_enum(raw) && i < btf_vlen(raw); i++)
		if (btf_enum(raw)[i].val < 0 && btf_enum(raw)[i].val >= INT16_MIN)
			return true;
	return btf_is_any_enum(raw) && btf_kflag(raw);
}

static const struct type *make_type(const struct btf_info *info, uint32_t id)
{
	const struct btf_type *raw = peel(info, id, NULL);
	struct btf_backed_type *made =
		arena_make(info->arena, struct btf_backed_type, .type = { .source = &btf_source },
			   .info = info, .declared = id, .peeled = raw);

	if (!raw)
		return &made->type;
	made->type.kind = kind_of(info, raw);
	made->type.size = MAXIMUM(btf__resolve_size(info->btf, id), 0);
	made->type.is_signed = is_signed(raw);
	made->type.is_union = btf_is_union(raw);
	made->type.is_declaration = btf_is_fwd(raw);
	if (btf_is_array(raw))
		made->type.length = btf_array(raw)->nelems;
	if (btf_is_ptr(raw))
		peel(info, raw->type, &made->type.is_user);
	return &made->type;
}

static const struct type *inner_of(const struct type *type)
{
	const struct btf_type *raw = as_btf_type(type)->peeled;

	return make_type(as_btf_type(type)->info,
			 btf_is_array(raw) ? btf_array(raw)->type : raw->type);
}

static bool members_of(const struct type *type, struct members *members)
{
	const struct btf_type *raw = as_btf_type(type)->peeled;
	const struct btf_info *info = as_btf_type(type)->info;

	*members = (struct members){};
	if (btf_is_fwd(raw))
		return false;
	for (int i = 0; i < btf_vlen(raw); i++)
		vec_push(info->arena, members,
			 (struct member){ .name = name_at(info, btf_members(raw)[i].name_off),
					  .type = make_type(info, btf_members(raw)[i].type),
					  .bit_offset = btf_member_bit_offset(raw, i),
					  .bit_size = btf_member_bitfield_size(raw, i) });
	return true;
}

static struct enumerators enumerators_of(const struct type *type)
{
	const struct btf_type *raw = as_btf_type(type)->peeled;
	const struct btf_info *info = as_btf_type(type)->info;
	struct enumerators enumerators = {};

	for (int i = 0; i < btf_vlen(raw); i++) {
		bool is_wide = btf_is_enum64(raw);
		struct enumerator each = { name_at(info, is_wide ? btf_enum64(raw)[i].name_off
								 : btf_enum(raw)[i].name_off),
					   is_wide ? (int64_t)btf_enum64_value(&btf_enum64(raw)[i])
						   : btf_enum(raw)[i].val };

		if (each.name)
			vec_push(info->arena, &enumerators, each);
	}
	return enumerators;
}

/* Spells a type in the same style as dwarf/spelling.c. */
static const char *spell(const struct btf_info *info, uint32_t id, unsigned int depth)
{
	const struct btf_type *raw =
		id && depth < DEEPEST_TYPE ? btf__type_by_id(info->btf, id) : NULL;
	const char *keyword = "";

	if (!raw)
		return "void";
	if (btf_is_mod(raw))
		return spell(info, raw->type, depth + 1);
	if (btf_is_ptr(raw))
		return text_format(info->arena, "%s*", spell(info, raw->type, depth + 1));
	if (btf_is_array(raw))
		return text_format(info->arena, "%s[%u]",
				   spell(info, btf_array(raw)->type, depth + 1),
				   btf_array(raw)->nelems);
	if (btf_is_func_proto(raw))
		return "(function_type)";
	if (btf_is_union(raw) || (btf_is_fwd(raw) && btf_kflag(raw)))
		keyword = "union ";
	else if (btf_is_struct(raw) || btf_is_fwd(raw))
		keyword = "struct ";
	else if (btf_is_any_enum(raw))
		keyword = "enum ";
	return text_format(info->arena, "%s%s", keyword, name_at(info, raw->name_off) ?: "{...}");
}

static const char *spelling_of(const struct type *type)
{
	return spell(as_btf_type(type)->info, as_btf_type(type)->declared, 0);
}

/* BTF describes C, which has no scopes to put before a name. */
static const char *name_of(const struct type *type, UNUSED bool with_scopes)
{
	const struct btf_type *raw = as_btf_type(type)->peeled;

	return raw ? name_at(as_btf_type(type)->info, raw->name_off) : NULL;
}

static const struct type_source btf_source = { .inner = inner_of,
					       .members = members_of,
					       .enumerators = enumerators_of,
					       .spelling = spelling_of,
					       .name = name_of };

static bool fits_keyword(const struct btf_type *raw, const char *keyword)
{
	if (!keyword)
		return btf_is_typedef(raw) || btf_is_int(raw) || btf_is_float(raw);
	return equal(keyword, "union")	? btf_is_union(raw)
	       : equal(keyword, "enum") ? btf_is_any_enum(raw)
					: btf_is_struct(raw);
}

/* What the type @id has to offer for @query; its type is NULL if that is nothing. */
static struct named_type match_type(const struct btf_info *info, uint32_t id,
				    const struct type_query *query)
{
	const struct btf_type *raw = btf__type_by_id(info->btf, id);
	bool is_wide = btf_is_enum64(raw);
	struct named_type named = {};

	if (!query->is_enumerator && fits_keyword(raw, query->keyword) &&
	    equal(name_at(info, raw->name_off), query->name))
		named.type = make_type(info, id);
	for (int i = 0; query->is_enumerator && btf_is_any_enum(raw) && i < btf_vlen(raw); i++) {
		if (!equal(name_at(info, is_wide ? btf_enum64(raw)[i].name_off
						 : btf_enum(raw)[i].name_off),
			   query->name))
			continue;
		named.type = make_type(info, id);
		named.value = is_wide ? (int64_t)btf_enum64_value(&btf_enum64(raw)[i])
				      : btf_enum(raw)[i].val;
	}
	return named;
}

/* A module's own types have the highest ids, and hide the kernel's. */
struct named_type btf_find_name(struct btf_info *info, const struct type_query *query)
{
	const struct btf *base = btf__base_btf(info->btf);
	uint32_t first_own = base ? btf__type_cnt(base) : 0;
	const char *key = text_format(info->arena, "%d %s %s", query->is_enumerator,
				      query->keyword ?: "", query->name);
	const struct named_type *known = map_get(&info->names, key);
	struct named_type found = {};

	if (known)
		return *known;
	for (uint32_t id = btf__type_cnt(info->btf) - 1; id && !(found.type && id + 1 == first_own);
	     id--) {
		struct named_type each = match_type(info, id, query);

		if (!found.type)
			found = each;
		else if (each.type)
			found.is_ambiguous |= query->is_enumerator
						      ? each.value != found.value
						      : each.type->size != found.type->size;
	}
	*map_place(info->arena, &info->names, key) = arena_copy(info->arena, &found, sizeof(found));
	return found;
}

/*
 * Refills info->functions, with all the functions or with those called @only. The base's are left
 * out, so that a module's function is not mistaken for one of the same name in the kernel.
 */
static void index_functions(struct btf_info *info, const char *only)
{
	const struct btf *base = btf__base_btf(info->btf);

	info->functions = (struct map){};
	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(info->btf); id++) {
		const struct btf_type *raw = btf__type_by_id(info->btf, id), **place;
		const char *name = btf_is_func(raw) ? name_at(info, raw->name_off) : NULL;

		if (!name || (only && !equal(name, only)))
			continue;
		place = (const struct btf_type **)map_place(info->arena, &info->functions, name);
		*place = *place && (*place)->type != raw->type ? &ambiguous : raw;
	}
}

/* A scan for one name is cheaper than hashing them all, so the first few lookups just scan. */
#define LOOKUPS_BEFORE_INDEX 4

bool btf_prototype(struct btf_info *info, const char *function, struct prototype *prototype)
{
	const struct btf_type *raw;

	if (info->lookups <= LOOKUPS_BEFORE_INDEX)
		index_functions(info, info->lookups++ < LOOKUPS_BEFORE_INDEX ? function : NULL);
	raw = map_get(&info->functions, function);
	raw = raw && raw != &ambiguous ? btf__type_by_id(info->btf, raw->type) : NULL;
	if (!raw || !btf_is_func_proto(raw))
		return false;
	*prototype = (struct prototype){ .result = make_type(info, raw->type) };
	for (int i = 0; i < btf_vlen(raw); i++) {
		const struct btf_param *parameter = &btf_params(raw)[i];

		/*
		 * BTF writes the "..." of a variadic function as a last parameter without a type.
		 */
		prototype->is_variadic = !parameter->type;
		if (parameter->type)
			vec_push(info->arena, &prototype->parameters,
				 (struct variable){ .name = name_at(info, parameter->name_off),
						    .kind = VARIABLE_PARAMETER,
						    .type = make_type(info, parameter->type),
						    .location = location_missing(
							    "BTF does not say where it is") });
	}
	return true;
}
