// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/resolver.h"

#define DEFAULT_MAX_SITES 10000

struct resolver resolver_for(const struct context *context, struct target_set *targets,
			     struct engine *engine, const struct sdtprobe_plan_opts *opts)
{
	struct resolver resolver = { .context = context,
				     .arena = context->arena,
				     .targets = targets,
				     .engine = engine,
				     .remarks = { .context = context, .arena = context->arena } };

	if (opts)
		resolver.opts = *opts;
	resolver_set_wildcard(&resolver, false);
	return resolver;
}

void resolver_set_spec(struct resolver *resolver, const struct probe_spec *spec)
{
	resolver->spec = spec;
	resolver_set_wildcard(resolver, false);
}

struct resolver resolver_beside(const struct resolver *resolver, struct target_set *targets,
				const struct probe_spec *spec)
{
	struct resolver other =
		resolver_for(resolver->context, targets, resolver->engine, &resolver->opts);

	resolver_set_spec(&other, spec);
	return other;
}

void resolver_set_wildcard(struct resolver *resolver, bool is_wildcard)
{
	resolver->policy =
		policy_for(resolver->context, &resolver->opts, resolver->spec, is_wildcard);
	resolver->remarks.wildcard = is_wildcard ? resolver->spec->point.text : NULL;
}

size_t site_limit(const struct resolver *resolver)
{
	return resolver->opts.max_sites ?: DEFAULT_MAX_SITES;
}

err_t check_site_count(const struct resolver *resolver, size_t sites)
{
	if (sites <= site_limit(resolver))
		return NULL;
	return with_hint(fail(SDTPROBE_EREFUSED, "'%s' has too many sites: more than %zu",
			      resolver->spec->point.text, site_limit(resolver)),
			 "narrow it, or raise the limit with %s",
			 option_name(resolver->context, "sdtprobe_plan_opts.max_sites"));
}

const char *unsafe_option(const struct resolver *resolver)
{
	const char *option = option_name(resolver->context, "sdtprobe_plan_opts.unsafe");

	return resolver_has_wildcard(resolver)
		       ? text_format(resolver->arena, "%s, with a name in place of the wildcard,",
				     option)
		       : option;
}

err_t with_unsafe_hint(const struct resolver *resolver, err_t error, const char *effect)
{
	return with_hint(error, "%s %s", unsafe_option(resolver), effect);
}
