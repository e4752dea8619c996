# shellcheck shell=bash
_spirefly() {
  local line=${COMP_LINE:0:COMP_POINT} word=$2 whole
  whole=${line##* }
  mapfile -t COMPREPLY < <(spirefly complete -- "$line")
  # Bash starts a new word after `=`, so what stands before that is not to be typed again.
  [[ $word == = ]] && word=
  COMPREPLY=("${COMPREPLY[@]#"${whole%"$word"}"}")
  if [[ ${COMPREPLY[0]-} == *= ]]; then
    compopt -o nospace
  fi
}
complete -o default -F _spirefly spirefly
