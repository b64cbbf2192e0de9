# Bash completion for ptxopt's tools. Options and passes are those that the tools list themselves.

# Completes the last name of the list in $value.
_ptxopt_passes() {
  local program=ptxopt names
  [[ $tool != */* ]] || program=${tool%/*}/ptxopt
  names=$("$program" --list-passes 2>/dev/null | cut -d ' ' -f 1)
  mapfile -t COMPREPLY < <(compgen -W "$names" -P "${value%"${value##*,}"}" -- "${value##*,}")
}

_ptxopt() {
  # Bash splits words at = and :, so the whole word is taken from the line.
  local tool=${1/#\~/$HOME} line=${COMP_LINE:0:COMP_POINT} word value words
  word=${line##* }
  value=${word##*=}
  COMPREPLY=()
  case $word in
  *-pass=* | *-print-after=* | *-remarks=*) _ptxopt_passes ;;
  -*=*)
    words=$("$tool" --help 2>/dev/null | awk -v option="${word%%=*}" '
      BEGIN { sub(/^--?/, "--", option) }
      $1 ~ /^-/ { isOption = index($1, option "=") == 1 }
      isOption && $1 ~ /^=/ { print substr($1, 2) }')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$value")
    ;;
  -*)
    words=$("$tool" --help 2>/dev/null | sed -n 's/^  \(-[-A-Za-z]*=\{0,1\}\).*/\1/p')
    # One dash does as well as two.
    [[ $word == --* ]] || words=${words//--/-}
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    ;;
  esac
  # The shell replaces only $2, which is what follows the last character that splits words.
  if [[ $word == *=* && $2 == *=* ]]; then
    COMPREPLY=("${COMPREPLY[@]/#/${2%"$value"}}")
  fi
}

complete -o default -F _ptxopt ptxopt ptxopt-objdump ptxopt-nvcc ptxopt-ptxas ptxopt-run ptxopt-link
