#compdef cpabe cpabe-setup cpabe-keygen cpabe-enc cpabe-dec
# The program itself says what may come next.

local -a answer
answer=("${(@f)$(cpabe __complete "${(@)words[1,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
compset -P 1 '--*='
case $answer[1] in
  files) _files ;;
  directories) _files -/ ;;
  words)
    answer=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
    _describe cpabe answer
    ;;
esac
