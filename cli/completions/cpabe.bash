# shellcheck shell=bash
# Completion for cpabe and its classic commands. The program itself says what may come next.

_cpabe() {
  local words=() word answer redirection='^[0-9&]*[<>][<>&|]*$' is_target=
  COMPREPLY=()
  if [[ ${COMP_WORDS[COMP_CWORD]} =~ $redirection || ${COMP_WORDS[COMP_CWORD - 1]} =~ $redirection ]]; then
    compopt -o default
    return
  fi
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    # A redirection and its file are not arguments. Bash cuts --name=value into three words.
    if [[ $word =~ $redirection ]]; then
      is_target=yes
    elif [[ $is_target ]]; then
      is_target=
    elif [[ ${#words[@]} -gt 0 && (($word == = && ${words[-1]} == --*) || ${words[-1]} == --*=) ]]; then
      words[-1]+=$word
    else
      words+=("$word")
    fi
  done
  mapfile -t answer < <(cpabe __complete "${words[@]}" 2>/dev/null)
  case ${answer[0]:-} in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
    words) for word in "${answer[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done ;;
  esac
}

complete -F _cpabe cpabe cpabe-setup cpabe-keygen cpabe-enc cpabe-dec
