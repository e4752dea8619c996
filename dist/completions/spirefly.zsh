#compdef spirefly
local -a found=(${(f)"$(spirefly complete -- "${words[1,CURRENT-1]} $PREFIX")"})
if (( $#found )); then
  compadd -S '' -- ${(M)found:#*=}
  compadd -- ${found:#*=}
else
  _files
fi
