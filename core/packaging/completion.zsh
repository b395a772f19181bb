#compdef sdtprobe
# zsh completion for sdtprobe.

local -a target names
local i word=${(Q)PREFIX} value parent

for ((i = 2; i < CURRENT - 1; i++)); do
	case $words[i] in
	-x | --exec | -m | --module | -p | --pid | -k | --vmlinux | --target-ns)
		target+=($words[i] ${${(Q)words[i + 1]}/#\~/$HOME}) ;;
	esac
done

case $words[CURRENT-1],$word in
-[xkoi],* | --(exec|vmlinux|output|input),* | --,*) _files; return ;;
-s,* | --(source|symfs|debug-dir|cgroup),*) _files -/; return ;;
-p,* | --(pid|target-ns),*) _pids; return ;;
*,-*) names=(${(f)"$(sdtprobe --help | grep -oE -- '--[a-z][a-z-]+')"}) ;;
-[dle],* | --(del|list|event),*) names=(${(f)"$(sdtprobe -q -l | awk '{ print $1 }')"}) ;;
--engine,*) names=(bpf tracefs) ;;
--format,*) names=(text table json folded perfetto) ;;
-m,* | --module,*) names=(${(f)"$(cut -d' ' -f1 /proc/modules)"}) ;;
*,*' '*)
	value=${word##*[ =*&]}
	[[ $value =~ '^(.+)(\.|->)[[:alnum:]_]*$' ]] && parent=$match[1]
	names=(${(f)"$(DEBUGINFOD_URLS= sdtprobe -q $target -V "${word%% *} $parent" | cut -sf4)"})
	names=(${word%$value}${^names}) ;;
*,%*) names=(${(f)"$(DEBUGINFOD_URLS= sdtprobe -q $target -S | grep '^%')"}) ;;
*) names=(${(f)"$(DEBUGINFOD_URLS= sdtprobe -q $target -F "${word%%[^[:alnum:]_:.]*}*")"}) ;;
esac
compadd -- $names
