# shellcheck shell=bash
# bash completion for sdtprobe. Names come from files that nobody vouches for, and are never evaluated.

# _sdtprobe_names PREFIX TARGET...: the functions or markers that start with PREFIX.
_sdtprobe_names() {
	local prefix=$1
	shift
	if [[ $prefix == %* ]]; then
		DEBUGINFOD_URLS='' sdtprobe -q "$@" -S | grep '^%'
	else
		DEBUGINFOD_URLS='' sdtprobe -q "$@" -F "${prefix%%[^[:alnum:]_:.]*}*"
	fi
}

# _sdtprobe_values PROBE TARGET...: PROBE, with each variable or member that could end its last value.
_sdtprobe_values() {
	local probe=$1 value=${1##*[ =*&]} parent='' name
	shift
	[[ $value =~ ^(.+)(\.|-\>)[[:alnum:]_]*$ ]] && parent=${BASH_REMATCH[1]}
	DEBUGINFOD_URLS='' sdtprobe -q "$@" -V "${probe%% *} $parent" | cut -sf4 | while IFS= read -r name; do
		[[ $name ]] && printf '%s\n' "${probe%"$value"}$name"
	done
}

_sdtprobe_candidates() {
	local word=$1 before=$2 target=()
	shift 2
	for (( ; $# > 1; )); do
		case $1 in
		-x | --exec | -m | --module | -p | --pid | -k | --vmlinux | --target-ns) target+=("$1" "${2/#\~/$HOME}") ;;
		esac
		shift
	done
	case $before,$word in
	*,-*) sdtprobe --help | grep -oE -- '--[a-z][a-z-]+' ;;
	-d,* | --del,* | -l,* | --list,* | -e,* | --event,*) sdtprobe -q -l | awk '{ print $1 }' ;;
	--engine,*) printf '%s\n' bpf tracefs ;;
	--format,*) printf '%s\n' text table json folded perfetto ;;
	-m,* | --module,*) cut -d' ' -f1 /proc/modules ;;
	-p,* | --pid,* | --target-ns,*) (cd /proc && printf '%s\n' [0-9]*) ;;
	*,*' '*) _sdtprobe_values "$word" "${target[@]}" ;;
	*) _sdtprobe_names "$word" "${target[@]}" ;;
	esac
}

_sdtprobe() {
	local words word name last=${COMP_WORDS[COMP_CWORD]} line=${COMP_LINE:0:COMP_POINT}
	local ends_in_quotes="^(([^\"']|'[^']*'|\"[^\"]*\")* )('[^']* [^']*|\"[^\"]* [^\"]*)\$"
	# readline splits words at colons, which events, markers and C++ names all have.
	read -ra words <<<"$line."
	# A probe with values is one word, within quotes that are still open.
	if [[ $line =~ $ends_in_quotes ]]; then
		last=${BASH_REMATCH[3]}
		read -ra words <<<"${BASH_REMATCH[1]}"
		words+=("$last.")
	fi
	word=${words[-1]%.} && word=${word#[\"\']}
	[[ $last == [:@] ]] && last=''
	COMPREPLY=()
	[[ " ${words[*]} " == *' -- '* ]] && return
	case ${words[-2]} in
	-x | --exec | -k | --vmlinux | -o | --output | -i | --input | -s | --source | --symfs | --debug-dir | --cgroup) return ;;
	esac
	while IFS= read -r name; do
		[[ $name == "$word"* && $name != *[\$\`\;\\\"\']* ]] || continue
		name=${last#[\"\']}${name#"$word"}
		[[ ${words[-1]} == [\"\']* ]] || printf -v name %q "$name"
		COMPREPLY+=("$name")
	done < <(_sdtprobe_candidates "$word" "${words[-2]}" "${words[@]}" 2>/dev/null | sort -u)
}

complete -o default -F _sdtprobe sdtprobe
