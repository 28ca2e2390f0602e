# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for ibmpath. Its commands, and what each takes, are read from its help.

_ibmpath_commands() {
	"$1" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'
}

# _ibmpath_options PROGRAM COMMAND: a line for each, with the name of its value if it takes one.
_ibmpath_options() {
	"$1" help "$2" |
		sed -nE 's/^(  )?(-[a-z], )?(--[a-z-]+( ([A-Z]+|[a-z-]+(\|[a-z-]+)+))?).*/\3/p'
}

_ibmpath_groups() {
	cat /sys/class/ib_mpath/group*/name
	printf '%s\n' /sys/class/ib_mpath/group[0-9]* | sed -n 's|.*/\(group[0-9]*\)$|\1|p'
}

_ibmpath_disks() {
	printf '%s\n' /sys/block/*/device/lun_lanes | sed -n 's|^/sys/block/\([a-z]*\)/.*|/dev/\1|p'
}

# With the words that they take. This is not read from the modules, which may not be loaded yet.
_ibmpath_settings() {
	printf '%s\n' apm={on,off,force} copy={on,off} duplicates={refuse,allow} \
		expect={auto,none,unverified,partial,full} failback_ms= fence={strict,range} \
		fence_timeout= lanes=auto no_path_timeout=forever \
		policy={adaptive,round-robin,failover} ports=all probe_ms= prove={on,off} replay_ms= \
		scan={auto,manual} scan_interval=off sl=auto stall_ms= stripe_kb=off tos=auto \
		trace_routes={on,off,static}
}

# _ibmpath_setting WORD: the names, or after an equals sign the values.
_ibmpath_setting() {
	if [[ $1 == *=* ]]; then
		_ibmpath_settings | grep -v '=$'
		printf '%s\n' /sys/class/infiniband/* | sed 's|.*/|ports=|'
	else
		_ibmpath_settings | sed 's/=.*/=/'
	fi
}

# _ibmpath_value OPTION NAME
_ibmpath_value() {
	case $1:$2 in
	*:*\|*) printf '%s\n' "${2//|/$'\n'}" ;;
	--expect:*) _ibmpath_settings | sed -n 's/^expect=//p' ;;
	--group:*) cat /sys/class/ib_mpath/group*/name ;;
	--ports:*) ls /sys/class/infiniband ;;
	--since:*) printf '%s\n' 1h 12h 1d ;;
	esac
}

# _ibmpath_operand PROGRAM COMMAND POSITION WORD
_ibmpath_operand() {
	case $2:$3 in
	help:1) _ibmpath_commands "$1" ;;
	connect:1 | discover:1 | dropin:2) printf '%s\n' iser srp ;;
	connect:*) ls /etc/iscsi/nodes; ls /var/lib/iscsi/nodes; _ibmpath_setting "$4" ;;
	set:1) _ibmpath_groups; _ibmpath_disks ;;
	set:*) _ibmpath_setting "$4" ;;
	drain:1)
		ls /sys/class/infiniband
		awk '$1 == "there" { print $2 }' /sys/class/ib_mpath/group*/lane*/{primary,alternate}
		;;
	undrain:1) cut -d ' ' -f 1 /sys/class/ib_mpath/drains/list ;;
	holds:*) cut -d ' ' -f 1 /sys/class/ib_mpath/holds/list ;;
	dropin:1) printf '%s\n' enable disable status ;;
	modules:1) printf '%s\n' check load ;;
	modules:2) ls /lib/modules ;;
	*:1)
		case $("$1" help "$2" | sed -n '/^$/q; s/\[--[^]]*//g; p') in
		*GROUP*) _ibmpath_groups; _ibmpath_disks ;;
		*TARGET*) ls /etc/iscsi/nodes; ls /var/lib/iscsi/nodes ;;
		*DISK*) _ibmpath_disks ;;
		*FILE*) echo FILE ;;
		esac
		;;
	esac
}

# _ibmpath_candidates PROGRAM WORD [EARLIER_WORD]...: a line for each, or FILE for any file.
_ibmpath_candidates() {
	local word=$2 command=${3-} each options option='' value='' position=1

	if (($# == 2)); then
		_ibmpath_commands "$1"
		printf '%s\n' help --help --version
		return
	fi
	[[ $command == [a-z]* ]] || return
	options=$'\n'$(_ibmpath_options "$1" "$command")$'\n'
	for each in "${@:4}"; do
		if [[ $value ]]; then
			value=''
		elif [[ $options == *$'\n'"$each "* ]]; then
			option=$each value=${options#*$'\n'"$each "} value=${value%%$'\n'*}
		elif [[ $each != -* ]]; then
			position=$((position + 1))
		fi
	done

	if [[ $value == FILE ]]; then
		echo FILE
	elif [[ $value ]]; then
		_ibmpath_value "$option" "$value"
	elif [[ $word == -* ]]; then
		cut -d ' ' -f 1 <<<"$options--help"
	else
		_ibmpath_operand "$1" "$command" "$position" "$word"
	fi
}

_ibmpath() {
	local typed=${COMP_LINE:0:COMP_POINT} word words each seen=' '

	# Bash ends a word at a colon, which IQNs have, and at an equals sign.
	word=${typed##*[[:blank:]]}
	read -ra words <<<"${typed%"$word"}"
	mapfile -t words < <(_ibmpath_candidates "$1" "$word" "${words[@]:1}" 2>/dev/null)
	COMPREPLY=()
	if [[ ${words[*]} == FILE ]]; then
		compopt -o default 2>/dev/null
		return 0
	fi

	# Not by compgen -W, which would expand the names that targets chose. A name that the shell
	# would act on is left out; its group still has its groupN.
	for each in "${words[@]}"; do
		[[ $each && $each == "$word"* && $each != *[^[:alnum:]:./_=+-]* ]] || continue
		[[ $seen != *" $each "* ]] || continue
		seen+="$each "
		COMPREPLY+=("${each#"${word%"${word##*[:=]}"}"}")
	done
	[[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}

complete -F _ibmpath ibmpath
