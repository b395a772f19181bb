// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/query.h"

#include "program/kallsyms.h"
#include "unit.h"

static enum fit fit(const char *asked, const char *symbol)
{
	struct name_query query = name_query(arena, asked, false);
	const char *function;

	return name_fit(&query, symbol, &function);
}

static void cxx_and_rust(void)
{
	CU_ASSERT_EQUAL(fit("a::f", "_ZN1a1fIiEEvT_.isra.0"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("a::f<long>", "_ZN1a1fIiEEvT_"), FIT_NONE);
	CU_ASSERT_EQUAL(fit("f", "_ZN1a1fEv"), FIT_TAIL);
	CU_ASSERT_EQUAL(fit("::f", "_ZN1a1fEv"), FIT_NONE);
	CU_ASSERT_EQUAL(fit("a::f(void)", "_ZN1a1fB5cxx11Ev"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("f(const char *)", "_Z1fPKc"), FIT_LOOSE);
	CU_ASSERT_EQUAL(fit("a::operator<", "_ZN1altEi"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("a::operator()(int)", "_ZN1aclEi"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("k::m", "_ZN1k1m17h0123456789abcdefE"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("k::T::m", "_RNvMCs1_1kNtB2_1T1m"), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("std::basic_string<char>::size",
			    "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4sizeEv"),
			FIT_EXACT);
	CU_ASSERT_EQUAL(fit("f<int>", "_Z1fIilEvv"), FIT_NONE);
	CU_ASSERT_EQUAL(fit("a.in/yaml.v3.Marshal", "a.in/yaml%2ev3.Marshal"), FIT_EXACT);
}

static void templates_that_do_not_demangle(void)
{
	static const char show[] =
		"_ZN3app4showIiTnNSt9enable_ifIXsr3stdE13is_integral_vIT_EEiE4typeELi0EEEvS2_";
	static const char run[] = "_ZN3app6RunnerIZNS_6launchIiTnNSt9enable_ifIXsr3stdE13is_"
				  "integral_vIT_EEiE4typeELi0EEEvS3_EUliE_E3runES6_i";

	CU_ASSERT_STRING_EQUAL(template_name(arena, show), "app::show");
	CU_ASSERT_STRING_EQUAL(template_name(arena, "_Z4aTnQITk5SmalliEvT_"), "aTnQ");
	CU_ASSERT_STRING_EQUAL(template_name(arena, "_ZN1aIlEltIiQ5SmallIT_EEEvv"),
			       "a<long>::operator<");
	CU_ASSERT_PTR_NULL(template_name(arena, run));
	CU_ASSERT_EQUAL(fit("app::show", show), FIT_EXACT);
	CU_ASSERT_EQUAL(fit("other::show", show), FIT_NONE);
	CU_ASSERT_NOT_EQUAL(fit("app::show<int, 0>", show), FIT_NONE);
	CU_ASSERT_NOT_EQUAL(fit("app::Runner::run", run), FIT_NONE);
	CU_ASSERT(fit("app::Runner", run) <= FIT_NONE);
	CU_ASSERT_EQUAL(fit("app::Walker::run", run), FIT_NONE);
}

static void operators_that_are_templates(void)
{
	static const char *const names[][2] = {
		{ "operator()<a<int> >", "operator()" }, { "operator<<int>", "operator<" },
		{ "operator< <int>", "operator<" },	 { "operator<<<int>", "operator<<" },
		{ "operator<=><int>", "operator<=>" },	 { "operator<=>", "operator<=>" },
		{ "operator>>", "operator>>" },		 { "operator->", "operator->" },
		{ "operator[]", "operator[]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CU_ASSERT_EQUAL(identifier_length(names[i][0]), strlen(names[i][1]));
	CU_ASSERT_EQUAL(fit("a::operator<=>", "_ZN1assIiEEvT_"), FIT_EXACT);
}

static void suffixes(void)
{
	enum part_kind kind;

	CU_ASSERT(split_suffixes("f.part.0.cold", &kind) == 1 && kind == PART_COLD);
	CU_ASSERT(split_suffixes("f.constprop.0.isra.0", &kind) == 1 && kind == PART_CLONE);
	CU_ASSERT(split_suffixes("main.part", &kind) == 9 && kind == PART_WHOLE);
	CU_ASSERT(split_suffixes("main.init.0", &kind) == 11 && kind == PART_WHOLE);
	CU_ASSERT(split_suffixes("f.12.llvm.345", &kind) == 1 && kind == PART_WHOLE);
	CU_ASSERT(split_suffixes("f.1.if.then", &kind) == 11 && kind == PART_WHOLE);
	CU_ASSERT(split_suffixes("_Z1fv.sse4.2", &kind) == 5 && kind == PART_WHOLE);
	CU_ASSERT(split_suffixes("_Z1fv.__await_suspend_wrapper__init", &kind) == 5 &&
		  kind == PART_HELPER);
	CU_ASSERT(split_suffixes("_ZN4a..b17h0123456789abcdefE.7", &kind) == 28 &&
		  kind == PART_WHOLE);
	CU_ASSERT_STRING_EQUAL(shown_name(arena, "_Z1fv._omp_fn.0"), "f._omp_fn.0");
}

static void kallsyms_with_and_without_addresses(void)
{
	struct kallsyms table;

	kallsyms_parse(
		arena,
		text_copy(arena,
			  "ff00 T _text\nff10 t f\nff30 t f\nff90 t g\t[m]\nff80 t f\t[m]\nbad\n"),
		&table);
	CU_ASSERT(!table.is_hidden && table.text == 0xff00 && table.core.all.count == 3);
	CU_ASSERT(kallsyms_count(&table, NULL, "f") == 3 && kallsyms_count(&table, "m", "f") == 1);
	CU_ASSERT_EQUAL(symbols_find(kallsyms_module(&table, "m"), "f")->size, 16);
	kallsyms_parse(arena, text_copy(arena, "0000 T f\n0000 T g\n"), &table);
	CU_ASSERT(table.is_hidden && table.core.all.at[0].address < table.core.all.at[1].address);
}

SUITE(names, TEST(cxx_and_rust), TEST(templates_that_do_not_demangle),
      TEST(operators_that_are_templates), TEST(suffixes),
      TEST(kallsyms_with_and_without_addresses));
