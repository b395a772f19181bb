// SPDX-License-Identifier: LGPL-2.1-or-later
/* The names, template arguments and variants of types, as the fixtures' compilers describe them. */
#include "program/btf/btf.h"
#include "program/target.h"
#include "unit.h"

static const char *const cxx_builds[] = { "idioms.gcc-O0", "idioms.clang-O0", NULL };

struct prototypes VEC(struct prototype);

/* The prototypes of all the copies of a function. */
static struct prototypes prototypes_of(const char *path, const char *function)
{
	struct prototypes prototypes = {};
	struct function_copies copies;
	struct debuginfo *debuginfo;
	struct binary *binary;

	ASSERT_OK(binary_open(&context, OUR_ROOT, path, &binary));
	debuginfo = target_debuginfo(user_target_new(binary, NULL));
	REQUIRE(debuginfo);
	copies = debuginfo_named(debuginfo, function);
	vec_each(copy, &copies) {
		struct code_point entry = { .copy = *copy, .address = (*copy)->entry };

		vec_push(arena, &prototypes, debuginfo_prototype(arena, &entry));
	}
	return prototypes;
}

static const struct type *parameter_type(const char *path, const char *function, const char *name)
{
	struct prototypes prototypes = prototypes_of(path, function);

	vec_each(prototype, &prototypes)
		vec_each(parameter, &prototype->parameters)
			if (equal(parameter->name, name))
				return parameter->type;
	CU_FAIL_FATAL("the fixture has no such parameter");
	abort();
}

/* The class that has this @constructor, and @word in its name. Compilers differ on the rest. */
static const struct type *class_with(const char *path, const char *constructor, const char *word)
{
	struct prototypes prototypes = prototypes_of(path, constructor);

	vec_each(prototype, &prototypes)
		vec_each(parameter, &prototype->parameters)
			if (equal(parameter->name, "this") &&
			    strstr(type_name(type_inner(parameter->type)), word))
				return type_inner(parameter->type);
	CU_FAIL_FATAL("the fixture has no such class");
	abort();
}

static const struct type *member_type(const struct type *type, size_t index)
{
	struct members members;

	REQUIRE(type->source->members(type, &members) && index < members.count);
	return members.at[index].type;
}

/* As in "T=int; N=3". */
static const char *describe_arguments(const struct type *type)
{
	struct template_arguments arguments;
	TEXT(text, arena);

	if (!type_template_arguments(type, &arguments))
		return arguments.count ? "partial" : "unknown";
	vec_each(argument, &arguments) {
		text_separate(&text, "; ");
		text_addf(&text, "%s=", argument->name ?: "");
		if (argument->kind == TEMPLATE_VALUE)
			text_addf(&text, "%jd", (intmax_t)argument->value);
		else if (argument->kind == TEMPLATE_TYPE)
			text_add(&text, type_qualified_name(argument->type)
						?: type_spelling(argument->type));
	}
	return text_string(&text);
}

/* The discriminant's type and byte offset, then the variants: "u32@0; 0 None; 1 Some". */
static const char *describe_variants(const struct type *type)
{
	struct variant_part part;
	TEXT(text, arena);

	if (!type_variant_part(type, &part))
		return part.variants.count ? "partial" : "unknown";
	if (part.discriminant.type)
		text_addf(&text, "%s@%ju", type_name(part.discriminant.type),
			  (uintmax_t)part.discriminant.bit_offset / 8);
	vec_each(variant, &part.variants) {
		text_separate(&text, "; ");
		if (variant->is_default)
			text_add(&text, "default");
		else
			text_addf(&text, "%jd", (intmax_t)variant->value);
		vec_each(member, &variant->members)
			text_addf(&text, " %s", member->name);
	}
	return text_string(&text);
}

/* @pointer is the first parameter of counted_read() in module.c. */
static void check_file_pointer(const struct type *pointer)
{
	const struct type *file = type_inner(pointer);

	expect_text(type_name(pointer), NULL);
	expect_text(type_qualified_name(pointer), NULL);
	expect_text(type_name(file), "file");
	expect_text(type_qualified_name(file), "file");
	expect_text(type_name(type_inner(member_type(file, 2))), "char");
	expect_text(describe_arguments(file), "");
	expect_text(describe_variants(file), "");
}

static void c_types_are_alike_in_dwarf_and_btf(void)
{
	struct prototype prototype;
	struct btf_info *btf;

	check_file_pointer(parameter_type("fake-vmlinux", "counted_read", "file"));
	ASSERT_OK(btf_info_open(&context, "types.btf", NULL, &btf));
	REQUIRE(btf_prototype(btf, "counted_read", &prototype));
	check_file_pointer(prototype.parameters.at[0].type);
}

static void plain_types_are_anonymous(void)
{
	const struct type *number = type_plain(arena, TYPE_INTEGER, 4, true);

	expect_text(type_name(number), NULL);
	expect_text(type_qualified_name(number), NULL);
	expect_text(describe_arguments(number), "");
	expect_text(describe_variants(number), "");
}

static void cxx_names_have_their_scopes(void)
{
	for (const char *const *path = cxx_builds; *path; path++) {
		const struct type *vector = type_inner(parameter_type(*path, "count_odd", "all"));
		struct prototypes enter = prototypes_of(*path, "enter");

		expect_text(type_name(vector), "vector<int, std::allocator<int> >");
		expect_text(type_qualified_name(vector), "std::vector<int, std::allocator<int> >");
		expect_text(type_qualified_name(member_type(member_type(vector, 0), 0)),
			    "std::_Vector_base<int, std::allocator<int> >::_Vector_impl");
		/* The parameter is declared with the typedef std::string. */
		expect_text(type_qualified_name(parameter_type(*path, "greet", "name")),
			    "std::__cxx11::basic_string<char, std::char_traits<char>, "
			    "std::allocator<char> >");
		REQUIRE(enter.count && enter.at->result->kind == TYPE_VOID);
		expect_text(type_qualified_name(enter.at->result), NULL);
	}
}

static void cxx_template_arguments_are_types_values_and_packs(void)
{
	for (const char *const *path = cxx_builds; *path; path++) {
		const struct type *vector = type_inner(parameter_type(*path, "count_odd", "all"));
		const struct type *tuple = class_with(*path, "_Tuple_impl", "const");

		expect_text(describe_arguments(vector), "_Tp=int; _Alloc=std::allocator<int>");
		expect_text(describe_variants(vector), "");
		/*
		 * _Elements is a pack, and the constructor's own template parameters do not count.
		 */
		expect_text(describe_arguments(tuple), "_Idx=0; _Elements=int&");
		/* Its last parameter is a bool without a name, which g++ leaves out. */
		expect_text(describe_arguments(member_type(tuple, 0)),
			    strstr(*path, "clang") ? "_Idx=0; _Head=int&; =0"
						   : "_Idx=0; _Head=int&");
	}
}

static void go_names_hold_their_package(void)
{
	const struct type *tree = type_inner(parameter_type("deep", "main.(*Tree).Walk", "t"));

	expect_text(type_name(tree), "main.Tree");
	expect_text(type_qualified_name(tree), "main.Tree");
	expect_text(type_qualified_name(member_type(tree, 0)), "[64]int");
	expect_text(type_qualified_name(parameter_type("deep", "main.label", "name")), "string");
}

static const struct type *rust_type(const char *parameter)
{
	return parameter_type("variants", "take", parameter);
}

static void rust_enums_have_variants(void)
{
	expect_text(describe_variants(rust_type("_tagged")), "u32@0; 0 None; 1 Some");
	expect_text(describe_variants(rust_type("_niche")), "u64@0; 0 None; default Some");
	expect_text(describe_variants(rust_type("_high_niche")),
		    "u32@0; 1114112 None; default Some");
	/* The discriminant is a u128, whose values are blocks, or in older releases a u64. */
	expect_text(strchr(describe_variants(rust_type("_wide")), '@'), "@0; 0 None; 1 Some");
	expect_text(describe_variants(rust_type("_signed")),
		    "i32@0; -1 MinusOne; 255 Byte; -200 Negative; 70000 Large");
	expect_text(describe_variants(rust_type("_single")), "default Only");
	expect_text(describe_variants(rust_type("_certain")), "default Ok; default Err");
	expect_text(describe_variants(rust_type("_list")), "");
}

static void rust_variants_hold_the_fields_and_arguments(void)
{
	const struct type *option = rust_type("_tagged"), *some;
	struct variant_part part;
	struct members members;

	expect_text(type_name(option), "Option<i32>");
	expect_text(type_qualified_name(option), "core::option::Option<i32>");
	REQUIRE(type_variant_part(option, &part) && part.variants.count == 2);
	CU_ASSERT(option->source->members(option, &members) && !members.count);
	some = part.variants.at[1].members.at[0].type;
	expect_text(type_qualified_name(some), "core::option::Option<i32>::Some");
	expect_text(describe_arguments(some), "T=i32");
	REQUIRE(some->source->members(some, &members) && members.count == 1);
	expect_text(members.at[0].name, "__0");
	CU_ASSERT_EQUAL(members.at[0].bit_offset, 32);
	expect_text(describe_arguments(rust_type("_list")), "T=u16; A=alloc::alloc::Global");
}

SUITE(types, TEST(c_types_are_alike_in_dwarf_and_btf), TEST(plain_types_are_anonymous),
      TEST(cxx_names_have_their_scopes), TEST(cxx_template_arguments_are_types_values_and_packs),
      TEST(go_names_hold_their_package), TEST(rust_enums_have_variants),
      TEST(rust_variants_hold_the_fields_and_arguments));
